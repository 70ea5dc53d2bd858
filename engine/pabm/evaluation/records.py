"""What a backtest hands to a worker, and what it gets back."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from pabm.arrays import Floats, Ints
from pabm.settings.model import Settings
from pabm.simulation.records import Forecast

if TYPE_CHECKING:
    from pabm.symbolic.llm.budget import Usage

MOST_LISTED_AGENTS = 10_000
SCORE, REFERENCE = "score", "reference"
"""The two sides of `relative`: on the log scale for a quantity, and the Brier score for a regime."""


class Score(NamedTuple):
    origin: int
    target: str
    """Empty for a score of the agents' events."""
    horizon: int
    """0 for one that covers the whole window."""
    metric: str
    value: float


@dataclass(frozen=True)
class Job:
    model: str
    settings: Settings
    keep_forecasts: bool = True


@dataclass(frozen=True, eq=False)
class Trial:
    model: str
    seed: int
    scores: tuple[Score, ...]
    reliability: dict[str, Floats]
    """[bins, 3] by kind (`event`, `quantile` or `regime`): forecasts, their summed probability, and hits."""
    forecasts: tuple[Forecast, ...]
    """Their first exits cover `listed_agents` only."""
    notes: tuple[str, ...]
    usage: "Usage | None"
    seconds: float


def listed_agents(size: int) -> Ints:
    """Those whose event forecasts are kept: all, or an even sample. The scores cover every agent."""
    return np.arange(0, size, -(-size // MOST_LISTED_AGENTS))
