"""The Clusters view: what the clusters are, why, and how other methods compare."""
