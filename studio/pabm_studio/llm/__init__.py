"""Choosing a language model, and watching what it uses."""
