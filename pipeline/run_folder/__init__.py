"""A run folder as a whole: its manifest, status, origin and upkeep."""
