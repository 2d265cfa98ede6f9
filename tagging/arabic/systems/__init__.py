"""The Arabic taggers and the morphological analyser."""
