"""The `pabm` command line."""
