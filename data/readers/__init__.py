"""A reader for each format: from a `Stream` of bytes to `Document`s, with all that it drops counted."""
