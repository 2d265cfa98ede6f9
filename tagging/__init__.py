"""Taggers for parts of speech, chunks, named entities and semantic roles."""
