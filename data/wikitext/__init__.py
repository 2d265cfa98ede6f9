"""From wikitext to plain text."""
