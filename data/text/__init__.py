"""Tokens, sentences and keys: what training, look-up and tagging share."""
