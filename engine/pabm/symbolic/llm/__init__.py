"""Language models as reasoners: the client, its caps and cache, and the checks on what comes back."""
