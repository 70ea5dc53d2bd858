"""A sweep's figures, for the studio. Apart from `sweeps`, since matplotlib is slow to load."""

from pabm.sweeps.figures import Ink, draw, figure_names

__all__ = ["Ink", "draw", "figure_names"]
