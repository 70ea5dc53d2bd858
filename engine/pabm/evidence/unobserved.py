"""No observations: the domain's own rates, from the initial states."""

import numpy as np

from pabm.arrays import Floats, Ints
from pabm.data.dataset import Dataset
from pabm.domains.ledger import LEDGER_DAYS, Ledger
from pabm.evidence.fit import Fit
from pabm.sampler.draws import Purpose, uniforms
from pabm.sampler.mechanism import Population
from pabm.settings.model import Settings


class PriorFit(Fit):
    def __init__(self, view: Dataset, day: int, population: Population, settings: Settings) -> None:
        super().__init__(view, day, population, settings)
        self.target = "new_confirmed" if self.kit.reported else None
        spread, outside = self._domain_rates()
        if self.kit.reproduces:
            # The user's periods change how long a case spreads, and not how many it infects in all.
            usual = self.kit.mean_stays(Settings())[str(self.domain.transitions[self._reproducing].spread_by)]
            spread = spread * usual / self._spreading_time(self._assume(spread, outside))
        shares = np.bincount(self.states(None)[0], minlength=len(self.domain.states)) / view.size
        self.mechanism = self._assume(spread, outside, self._outside_share(spread, outside, shares))
        self.ledger = self.ledger_of(view)

    def states(self, previous: Ints | None) -> tuple[Ints, Ints]:
        size = self.view.size
        if self.view.histories is not None:
            return self.view.histories.on(0, size)
        # Rounding up gives even a small network someone to start from.
        counts = np.ceil([state.initial_share * size for state in self.domain.states[1:]]).astype(int)
        seeded = np.repeat(np.arange(1, len(self.domain.states)), counts)[:size]
        order = np.argsort(uniforms(self.settings.seed, 0, 0, Purpose.RESET, np.arange(size)))
        states = np.zeros(size, np.uint8)
        states[order[: len(seeded)]] = seeded
        return states, np.zeros(size, np.int16)

    def ledger_of(self, later: Dataset) -> Ledger:
        nothing = np.zeros((0, 1, len(self.domain.transitions)))
        return Ledger(nothing, nothing, np.zeros(0), np.zeros((0, len(self.domain.states)))).last(LEDGER_DAYS)

    def observed_counts(self, dataset: Dataset, day: int) -> Floats:
        return np.full(len(self.domain.states), np.nan)
