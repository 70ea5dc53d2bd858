"""Bundled synthetic examples and the catalogue of real sources."""
