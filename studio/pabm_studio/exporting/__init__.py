"""Taking figures, tables and reports out of the window."""
