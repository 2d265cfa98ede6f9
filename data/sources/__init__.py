"""From what the user typed to files, and their bytes."""
