"""Runs over many settings: the design, the runs, their measures and their figures."""
