"""The second stage: from documents to a dictionary and token shards."""
