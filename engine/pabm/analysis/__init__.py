"""Questions put to a run: why something happened, and what if something changed."""
