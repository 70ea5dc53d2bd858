"""Backtests: rolling origins, the metrics, and the models to compare with."""
