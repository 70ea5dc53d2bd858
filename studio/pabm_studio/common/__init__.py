"""What every panel builds on: the workspace, workers, the theme, messages and plain widgets."""
