"""What the bundled command line and studio need beyond the public API. It changes with them."""
