"""Prompt templates, pretrained weights, icons and themes."""
