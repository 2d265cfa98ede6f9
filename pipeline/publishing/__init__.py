"""The gate, and the versions in a publish folder."""
