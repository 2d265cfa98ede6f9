"""Reading labelled files and text, and writing tags."""
