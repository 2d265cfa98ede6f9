"""Scoring vectors on similarity, analogies and coverage, and drawing them."""
