"""Wraps an agent's functions, with the standard library alone."""
