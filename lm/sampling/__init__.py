"""From shards to batches of windows and negatives."""
