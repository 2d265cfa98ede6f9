"""Annotated files with a word a row: lines become blocks of cells, and their layout says what each holds."""

from .reading import read_sentences

__all__ = ["read_sentences"]
