"""The selected agent, cluster or exchange, and why it did what it did."""
