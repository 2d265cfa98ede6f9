"""Exports that give a word, as it is written, its vector in other tools: fastText, spaCy and model2vec."""
