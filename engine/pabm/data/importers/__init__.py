"""From an analyst's own files to a dataset.

Whatever changes a value, an agent or an edge depends on earlier rows only, so a file that is cut off at a
date gives the start of the whole file's dataset. Only warnings and questions look at the whole file.
"""
