"""Python imports this before any program."""
