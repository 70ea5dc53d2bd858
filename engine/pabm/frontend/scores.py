"""Backtests, for the command line and the studio."""

from pabm.evaluation.backtest import FAILED, MOST_SEEDS
from pabm.evaluation.models import GROUPS, MODELS, OURS, choose_models
from pabm.evaluation.outputs import write_backtest
from pabm.evaluation.presentation import METRIC_HELP, score_table
from pabm.evaluation.result import Backtest
from pabm.evaluation.targets import origins_of

__all__ = [
    "FAILED",
    "GROUPS",
    "METRIC_HELP",
    "MODELS",
    "MOST_SEEDS",
    "OURS",
    "Backtest",
    "choose_models",
    "origins_of",
    "score_table",
    "write_backtest",
]
