"""Browsing what the symbolic agents were asked, and what they answered."""
