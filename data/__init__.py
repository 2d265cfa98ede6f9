"""From sources to documents, and from documents to a vocabulary and token shards."""
