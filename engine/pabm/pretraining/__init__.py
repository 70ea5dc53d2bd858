"""Rebuilds the shipped weights, from simulations alone."""
