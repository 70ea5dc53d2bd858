"""Gathers a window's days into its forecast, through the measurement model."""

import numpy as np
import pandas as pd

from pabm.arrays import Floats
from pabm.domains.series import WEEK
from pabm.evidence.fit import Fit
from pabm.sampler.replicates import Outcome, Replicates
from pabm.simulation.records import QUANTILES, Forecast
from pabm.symbolic.records import Exchange


class Forecaster:
    def __init__(self, fit: Fit, seed: int) -> None:
        self._fit = fit
        self._readout = fit.readout(np.random.default_rng([seed, fit.day]))
        self._counts: list[Floats] = []
        self._series: list[Floats] = []
        self._week: list[Floats] = []

    def add(self, date: pd.Timestamp, replicates: Replicates, outcome: Outcome) -> Floats | None:
        """Take in a day, and give its forecast of the observed series."""
        fit, values = self._fit, None
        if self._readout is not None:
            counts = replicates.counts if replicates.expected is None else replicates.expected
            values = self._readout(
                date, counts / fit.view.size, outcome.expected_flows * fit.people_per_agent
            )
        elif fit.kit.reported is not None:
            values = outcome.flows[:, fit.domain.transition_names.index(fit.kit.reported)].astype(float)
        summary = values if values is None or fit.categorical else _quantiles(values)
        if len(self._counts) < fit.domain.horizon:
            self._counts.append(_quantiles(replicates.counts.astype(float)))
            if values is not None and summary is not None:
                self._series.append(summary)
                self._week.append(values)
        return summary

    def forecast(self, exchanges: tuple[Exchange, ...], first_exits: Floats | None) -> Forecast:
        fit, counts = self._fit, np.array(self._counts)
        quantiles = {
            f"count:{state}": counts[:, :, index] for index, state in enumerate(fit.domain.state_names)
        }
        probabilities = {}
        if fit.target is not None and fit.categorical:
            probabilities[fit.target] = np.array(self._series)
        elif fit.target is not None:
            quantiles[fit.target] = np.array(self._series)
            # Summed within each replicate first; counts add up over a week, and a signal is averaged.
            week = np.sum(self._week[:WEEK], axis=0) / (1 if fit.kit.reported else WEEK)
            quantiles[f"{fit.target}_week"] = _quantiles(week)[None]
        return Forecast(fit.day, quantiles, probabilities, exchanges, first_exits)


def _quantiles(values: Floats) -> Floats:
    quantiles: Floats = np.quantile(values, QUANTILES, axis=0)
    return quantiles
