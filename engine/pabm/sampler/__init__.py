"""Agent-level realisation: base probabilities, keyed draws and the compiled step."""
