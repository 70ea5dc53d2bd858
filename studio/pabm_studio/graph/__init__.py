"""The contact graph."""
