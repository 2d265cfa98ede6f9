"""Taggers for parts of speech, chunks, names and semantic roles."""
