"""ANCHOR: groups agents by how their behaviour changes between contexts."""
