"""The features of Arabic words."""
