"""The second stage: from documents to a vocabulary and token shards."""
