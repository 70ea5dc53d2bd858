"""Seeded populations and contact networks, for where the data has none."""

from pabm.data.synthesis.population import synthesise_population

__all__ = ["synthesise_population"]
