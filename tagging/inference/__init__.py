"""Running and storing a trained tagger."""
