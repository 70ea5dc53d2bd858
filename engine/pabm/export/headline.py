"""The answer in one line."""

import numpy as np

from pabm.arrays import Floats
from pabm.domains.series import WEEK
from pabm.simulation.records import QUANTILES, Forecast
from pabm.simulation.run import Run

_LOW, _MEDIAN, _HIGH = np.searchsorted(QUANTILES, [0.049, 0.499, 0.949])


def headline(run: Run, day: int | None = None) -> str:
    """The latest forecast that stood on `day`, with its 90% interval; empty before the first."""
    standing = [forecast for forecast in run.forecasts if day is None or forecast.origin <= day]
    if not standing:
        return ""
    forecast, domain = standing[-1], run.dataset.domain
    first, last = run.dates[forecast.origin + 1], run.dates[forecast.origin + domain.horizon]
    span = f"{first.day} {first:%b} to {last.day} {last:%b}"
    if "new_confirmed_week" in forecast.quantiles:
        week = forecast.quantiles["new_confirmed_week"][0]
        cases = _interval(week, "case" if _rough(week[_MEDIAN]) == "1" else "cases")
        among = " in the cohort" if run.dataset.info.reconstruction else ""
        return f"Next 7 days ({span}){among}: {cases}{_last_week(run, forecast, total=True)}"
    if "signal_week" in forecast.quantiles:
        level = _interval(forecast.quantiles["signal_week"][0], "a day")
        return f"Next 7 days ({span}): {level}{_last_week(run, forecast, total=False)}"
    for chances in forecast.probabilities.values():
        odds = ", ".join(f"{state} {p:.0%}" for state, p in zip(domain.state_names, chances[-1], strict=True))
        return f"In {domain.horizon} trading days ({last.day} {last:%b}): {odds}"
    spreading = next((t.spread_by for t in domain.transitions if t.spread_by), domain.state_names[-1])
    label = domain.states[domain.state_names.index(spreading)].label
    count = _interval(forecast.quantiles[f"count:{spreading}"][-1], domain.agent_noun)
    return f"{label} on {last.day} {last:%b}: {count}"


def _interval(quantiles: Floats, unit: str) -> str:
    low, median, high = (_rough(quantiles[level]) for level in (_LOW, _MEDIAN, _HIGH))
    return f"{median} {unit} (90% interval {low} to {high})"


def _rough(value: float) -> str:
    """Three digits are all that a forecast can claim."""
    return f"{float(f'{value:.3g}'):,.0f}" if value >= 10 else f"{value:.2g}"


def _last_week(run: Run, forecast: Forecast, total: bool) -> str:
    week = run.dataset.values[: forecast.origin + 1][-1 if run.dataset.info.interval == "week" else -WEEK :]
    if not len(week) or not np.isfinite(week).all():
        return ""
    return f"; last week: {week.sum():,.0f}" if total else f"; last week: {_rough(week.mean())} a day"
