"""The command line, settings, and the order of the stages."""
