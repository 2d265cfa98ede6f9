"""Keeping MLflow and the report up to date with a run's records."""
