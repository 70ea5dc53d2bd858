"""Colours, explanations, what-if comparisons and exports, for the command line and the studio."""

from pabm.export.palette import cluster_colours, role_colour, scenario_colours, state_colours

__all__ = ["cluster_colours", "role_colour", "scenario_colours", "state_colours"]
