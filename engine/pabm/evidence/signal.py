"""An aggregate signal: a measurement model gives state shares, and as few agents as possible move."""

from dataclasses import replace

import numpy as np

from pabm.arrays import Floats, Ints
from pabm.data.dataset import Dataset
from pabm.domains.ledger import Ledger
from pabm.domains.measurement import Readout
from pabm.errors import InputError
from pabm.evidence.fit import Fit, series_of, with_context
from pabm.sampler.draws import Purpose, uniforms
from pabm.sampler.mechanism import Population
from pabm.settings.model import Settings


class SignalFit(Fit):
    expected_shares: Floats

    def __init__(self, view: Dataset, day: int, population: Population, settings: Settings) -> None:
        super().__init__(view, day, population, settings)
        if self.kit.signal_model is None:
            raise InputError(f"The domain {self.domain.name!r} has no measurement model for a signal.")
        series = series_of(view)
        self._model = model = self.kit.signal_model(series, settings, view.info.interval == "week")
        self.memory, self.target, self.categorical = self.kit.memory, model.target, model.categorical
        self.expected_shares = model.shares(series)[-1]
        spread, outside = self._domain_rates()[0], model.spontaneous
        outside_share = self._outside_share(spread, outside, self.expected_shares)
        self.mechanism = replace(self._assume(spread, outside, outside_share), fixed_flow=model.fixed_flow)
        self.ledger = self.ledger_of(view)

    def states(self, previous: Ints | None) -> tuple[Ints, Ints]:
        size = self.view.size
        wanted = np.diff(np.round(np.r_[0, np.cumsum(self.expected_shares)] * size)).astype(int)
        states = np.full(size, wanted.argmax(), np.uint8) if previous is None else previous.copy()
        surplus = np.bincount(states, minlength=len(wanted)) - wanted
        waits = -np.log(uniforms(self.settings.seed, 0, self.day, Purpose.RESET, np.arange(size)))
        # The domain's own transitions first, so that a move is one of them wherever it can be.
        legal = list(zip(self.domain.sources, self.domain.targets, strict=True))
        for source, target in [*legal, *np.ndindex(len(wanted), len(wanted))]:
            moving = min(surplus[source], -surplus[target])
            if moving > 0:
                transition = legal.index((source, target)) if (source, target) in legal else -1
                agents = np.flatnonzero(states == source)
                # The most prone have the shortest waits; a strict ranking would pick the same few every time.
                order = np.argsort((waits / self.population.risks.get(transition, 1.0))[agents])
                states[agents[order[:moving]]] = target
                surplus[[source, target]] += [-moving, moving]
        return states, np.full(size, self.day, np.int16)

    def ledger_of(self, later: Dataset) -> Ledger:
        return with_context(self._model.ledger(series_of(later)), later)

    def observed_counts(self, dataset: Dataset, day: int) -> Floats:
        if day >= dataset.days or np.isnan(dataset.values[day]):
            return np.full(len(self.domain.states), np.nan)
        counts: Floats = self._model.shares(series_of(dataset).iloc[: day + 1])[-1] * dataset.size
        return counts

    def readout(self, rng: np.random.Generator) -> Readout:
        return self._model.readout(rng)
