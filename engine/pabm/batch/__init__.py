"""Runs independent jobs side by side, for sweeps and backtests."""

from pabm.batch.executor import Executor
from pabm.batch.jobs import Outcome

__all__ = ["Executor", "Outcome"]
