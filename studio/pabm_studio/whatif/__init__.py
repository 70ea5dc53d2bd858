"""Asking what if, and comparing the answers."""
