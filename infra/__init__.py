"""The store, the runner, MLflow, errors and progress. Nothing here knows about text or models."""
