"""Fusion of the two pathways by confidence."""
