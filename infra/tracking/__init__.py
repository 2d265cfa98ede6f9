"""MLflow: its client, its SQLite store and its UI."""
