"""Carrying English named entities across parallel text."""
