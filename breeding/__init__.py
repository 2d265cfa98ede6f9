"""Rounds of variants: mutation, selection and lineage."""
