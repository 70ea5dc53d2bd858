"""The plots over time, which share the day cursor."""
