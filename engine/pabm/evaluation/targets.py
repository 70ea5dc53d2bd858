"""What a dataset's forecasts are scored on, and from which origins."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from pabm.arrays import Floats
from pabm.data.dataset import Dataset
from pabm.domains.finance.measurement import realised_regimes
from pabm.domains.kits import kit_of
from pabm.domains.ledger import LOOKBACK
from pabm.domains.series import WEEK
from pabm.errors import InputError
from pabm.settings.model import Settings

STAND_INS = 2_000
"""The most agents that stand in for the people behind a series."""


@dataclass(frozen=True, eq=False)
class Target:
    name: str
    label: str
    kind: Literal["daily", "weekly", "regime"]
    truth: Floats
    """[days] NaN where it may not be scored. A week stands on its last day; a regime is its state's index."""

    def horizons(self, horizon: int) -> range:
        """The days ahead that a forecast's rows stand for."""
        return range(WEEK, WEEK + 1) if self.kind == "weekly" else range(1, horizon + 1)


def targets_of(dataset: Dataset, settings: Settings) -> list[Target]:
    """The main one first: the count of the spreading state in state histories, and else the series."""
    kit, info = kit_of(dataset.domain), dataset.info
    if info.evidence == "histories":
        counted = kit.reported is not None and not info.reconstruction
        return _counts(dataset) + (_series(dataset, "new_confirmed") if counted else [])
    if info.evidence == "reports":
        return _series(dataset, "new_confirmed")
    if kit.signal_model is None:
        raise InputError(f"The domain {dataset.domain.name!r} has no measurement model for a signal.")
    model = kit.signal_model(
        pd.Series(dataset.values, dataset.observed.index), settings, info.interval == "week"
    )
    if model.categorical:
        regimes = np.where(
            np.isfinite(dataset.values), realised_regimes(dataset.values, settings.market), np.nan
        )
        return [Target(model.target, "Regime", "regime", regimes)]
    return _series(dataset, model.target)


def origins_of(dataset: Dataset, settings: Settings) -> tuple[int, ...]:
    """Every horizon from the 28th day on, while a whole horizon follows, within `settings.days`."""
    horizon, name = dataset.domain.horizon, dataset.info.name
    if dataset.info.evidence == "none":
        raise InputError(f"{name!r} has no observations, so there is nothing to score a forecast against.")
    days = min(dataset.last_observed_day + 1, settings.days or dataset.days)
    if days < LOOKBACK + horizon:
        fix = "Raise `days`" if days <= dataset.last_observed_day else "Import a longer stretch"
        raise InputError(
            f"A backtest needs {LOOKBACK + horizon} complete days, {LOOKBACK} to learn from and {horizon} "
            f"to score, and has {days} of {name!r}. {fix}."
        )
    origins = range(LOOKBACK - 1, days - horizon, horizon)
    if dataset.info.evidence == "histories":
        return tuple(origins)
    known = np.isfinite(dataset.values)
    usable = tuple(
        origin
        for origin in origins
        if known[origin + 1 - LOOKBACK : origin + 1].sum() >= 3 and known[origin + 1 :][:horizon].any()
    )
    if not usable:
        raise InputError(
            f"No origin of {name!r} has known values both in the {LOOKBACK} days before it and in the "
            f"{horizon} after. Import a stretch with fewer unknown days."
        )
    return usable


def scores_agents(dataset: Dataset) -> bool:
    """Whether each agent's first transition can be scored."""
    info = dataset.info
    measured = info.evidence == "signal" and info.interval == "day" and dataset.size <= STAND_INS
    return info.evidence == "histories" or measured


def _series(dataset: Dataset, name: str) -> list[Target]:
    kit, values = kit_of(dataset.domain), dataset.values
    weekly = f"{name}_week", f"{kit.series_label}, by week"
    if dataset.info.interval == "week":
        return [Target(*weekly, "weekly", values)]
    weeks = pd.Series(values).rolling(WEEK).sum().to_numpy() / (1 if kit.reported else WEEK)
    return [Target(name, kit.series_label, "daily", values), Target(*weekly, "weekly", np.maximum(weeks, 0))]


def _counts(dataset: Dataset) -> list[Target]:
    domain, histories = dataset.domain, dataset.histories
    counts = np.full((dataset.days, len(domain.states)), np.nan)
    if histories is not None:
        for day in range(dataset.last_observed_day + 1):
            counts[day] = histories.counts_on(day, dataset.size, len(domain.states))
    main = next((t.spread_by for t in domain.transitions if t.spread_by), domain.transitions[0].target)
    targets = [
        Target(f"count:{state.name}", f"{state.label} {domain.agent_noun}", "daily", counts[:, index])
        for index, state in enumerate(domain.states)
    ]
    return sorted(targets, key=lambda target: target.name != f"count:{main}")
