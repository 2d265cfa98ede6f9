"""Rounds of variants: their schedule, mutation, placement and selection."""
