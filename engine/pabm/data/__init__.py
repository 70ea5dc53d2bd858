"""Datasets: their records, their folder format, importers and population synthesis."""
