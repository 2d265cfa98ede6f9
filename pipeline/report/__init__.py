"""One self-contained page on a run, drawn from its records."""
