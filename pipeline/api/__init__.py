"""The public functions that train taggers and evaluate vectors."""
