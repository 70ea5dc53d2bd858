"""The main window: its first screen, commands, playback and files."""
