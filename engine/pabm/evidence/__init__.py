"""Turns each kind of evidence into a base model, a ledger and agent states at an origin."""
