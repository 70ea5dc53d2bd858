"""Panels on the dataset, the settings and the run's numbers."""
