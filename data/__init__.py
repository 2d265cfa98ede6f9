"""From sources to documents, and from documents to a dictionary and token shards."""
