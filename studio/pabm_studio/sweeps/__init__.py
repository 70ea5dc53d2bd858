"""The sweep dialog: what to vary, the runs, and their response curves."""
