"""Reading Arabic treebanks, and parsing."""
