"""Reported cases as the delayed, noisy trace of exposures."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from pabm.arrays import Floats
from pabm.domains.ledger import LOOKBACK, Ledger, log_ratio
from pabm.domains.measurement import Readout, draws_per_replicate
from pabm.domains.series import WEEK, carried_forward, over_own_week, weekday_effects
from pabm.domains.stays import MEMORY_DAYS, survival

IMPORTED_PER_DAY = 0.2
"""People exposed from outside, so that an outbreak can start again from zero."""
_USUAL_NOISE = 0.15**2
_WEEKLY_NOISE = 0.1**2
_NOISE_TAIL = 5
_SERIES_DAYS = 200


@dataclass(frozen=True, eq=False)
class ReportModel:
    """The base model has each case cause one more, so a multiplier on exposure reads as R_t."""

    unconfirmed: Floats
    """[MEMORY_DAYS] the share of exposures still unreported 0, 1, ... days on."""
    infectious: Floats
    """[MEMORY_DAYS] the share of cases still infectious 0, 1, ... days after their report."""
    weekly: bool
    weekday: Floats
    """[7] factors on reports, with mean 1."""
    noise: float

    @classmethod
    def fit(cls, series: pd.Series, confirming: Floats, infectious: Floats, weekly: bool) -> "ReportModel":
        """`confirming` is the daily chance of being reported, by days since exposure."""
        unconfirmed = survival(confirming)
        if weekly:
            return cls(unconfirmed, infectious, True, np.ones(WEEK), _WEEKLY_NOISE)
        effects = np.exp(
            weekday_effects(np.log(series.to_numpy() + 1), series.index.day_of_week.to_numpy(), True)
        )
        model = cls(unconfirmed, infectious, False, effects / effects.mean(), 0.0)
        return cls(unconfirmed, infectious, False, model.weekday, _reporting_noise(*model.reports(series)))

    @property
    def lag(self) -> int:
        """Mean days from exposure to report."""
        return round(float(self.unconfirmed.sum()))

    def daily_cases(self, series: pd.Series) -> Floats:
        """[days] with a week's count spread over its own days, and unknown days carried forward."""
        counts: Floats = series.to_numpy()
        if self.weekly:
            return carried_forward(over_own_week(counts) / WEEK)
        factors: Floats = self.weekday[series.index.day_of_week]
        return np.where(np.isfinite(counts), counts, carried_forward(counts / factors) * factors)

    def base_exposures(self, series: pd.Series) -> Floats:
        """[MEMORY_DAYS + days] people exposed a day at R_t = 1, up to the series' last day."""
        cases = self.daily_cases(series.iloc[-_SERIES_DAYS:])
        # Nothing is known before the first day, so the outbreak is taken to have been level until then.
        cases = np.r_[np.full(2 * MEMORY_DAYS, cases[:WEEK].mean()), cases]
        spreading = np.convolve(cases, self.infectious)[MEMORY_DAYS - 1 : len(cases) - 1]
        exposures: Floats = spreading / self.infectious.sum() + IMPORTED_PER_DAY
        return exposures

    def reports(self, series: pd.Series) -> tuple[Floats, Floats]:
        """[days] each: the cases reported, and those that the base model expected; zeros where unknown."""
        series = series.iloc[-_SERIES_DAYS:]
        exposures = self.base_exposures(series)
        delay = np.r_[0, -np.diff(self.unconfirmed)]
        expected = np.convolve(exposures, delay)[MEMORY_DAYS : len(exposures)]
        expected = expected * self.weekday[series.index.day_of_week]
        counts = series.to_numpy()
        if self.weekly:
            weeks = np.convolve(expected, np.ones(WEEK))[: len(counts)]
            counts = over_own_week(counts / weeks) * expected
        known = np.isfinite(counts)
        return np.where(known, counts, 0), np.where(known, expected, 0)

    def ledger(self, series: pd.Series, exposure: int, transitions: int, states: int) -> Ledger:
        """Reports speak of one transition, `exposure`, and `lag` days late."""
        reported, base = self.reports(series)
        events, expected = np.zeros((2, len(base), 1, transitions))
        events[:, 0, exposure], expected[:, 0, exposure] = reported, base
        cases = self.daily_cases(series) / self.weekday[series.index.day_of_week]
        known = np.where(base > 0, cases[-len(base) :], np.nan)
        return Ledger(
            events, expected, known, np.zeros((len(base), states)), self.noise, self.lag, self.weekly
        )

    def readout(self, rng: np.random.Generator, confirmation: int) -> Readout:
        def reported(date: pd.Timestamp, shares: Floats, flows: Floats) -> Floats:
            due = np.tile(flows[:, confirmation], draws_per_replicate(len(flows)))
            slips = np.clip(np.sqrt(self.noise) * rng.standard_t(_NOISE_TAIL, len(due)), -3, 2)
            counts: Floats = rng.poisson(due * self.weekday[date.day_of_week] * np.exp(slips)).astype(float)
            return counts

        return reported


def _reporting_noise(reported: Floats, expected: Floats) -> float:
    """Variance of a day's log count beyond Poisson, from how far each day sits off its two neighbours."""
    reported, expected = reported[-LOOKBACK:], expected[-LOOKBACK:]
    whole = (expected[2:] > 0) & (expected[1:-1] > 0) & (expected[:-2] > 0)
    if not whole.any():
        return _USUAL_NOISE
    bumps = (np.diff(log_ratio(reported, expected), 2) ** 2 / 6)[whole]
    bumps = np.minimum(bumps, 12 * np.median(bumps) + 1e-4)
    poisson = 3 / (reported[2:] + reported[1:-1] + reported[:-2] + 3)[whole]
    # Days with few cases say little about anything beyond Poisson.
    weights = (_USUAL_NOISE / (_USUAL_NOISE + poisson)) ** 2
    excess = (weights @ (bumps - poisson) + _USUAL_NOISE) / (weights.sum() + 1)
    return float(max(excess, 0.02**2))


def estimate_reproduction(ledger: Ledger, exposure: int) -> Floats:
    """[days, 2] mean and deviation of log R_t by day of exposure, from the week of reports around each.

    The last `lag` days are NaN, since their exposures are mostly unreported.
    """
    week = np.ones(WEEK)
    events, expected = (table[:, :, exposure].sum(axis=1) for table in (ledger.events, ledger.expected))
    reported, base, known = (np.convolve(day, week, "full")[3:-3] for day in (events, expected, expected > 0))
    # A week's mean stands for one day of a changing R_t, hence the last term.
    deviation = np.sqrt(1 / (reported + 1) + ledger.noise / np.maximum(known, 1) + 0.06**2)
    estimate = np.where((known >= 3)[:, None], np.c_[np.log((reported + 1) / (base + 1)), deviation], np.nan)
    by_exposure: Floats = np.r_[estimate[ledger.lag :], np.full((ledger.lag, 2), np.nan)]
    return by_exposure
