"""Case reports: known cases take their states, and each replicate nowcasts the exposed."""

from dataclasses import replace

import numpy as np

from pabm.arrays import Floats, Ints
from pabm.data.dataset import Dataset
from pabm.domains.epidemic.measurement import IMPORTED_PER_DAY, ReportModel, estimate_reproduction
from pabm.domains.ledger import Ledger, recency
from pabm.domains.measurement import Readout
from pabm.domains.stays import MEMORY_DAYS, survival
from pabm.errors import InputError
from pabm.evidence.cases import CaseAgents, Placement, case_agents, people_per_agent
from pabm.evidence.fit import Fit, series_of, with_context
from pabm.evidence.stay_fitting import fit_stays
from pabm.sampler.draws import Purpose, uniforms
from pabm.sampler.mechanism import Population
from pabm.settings.model import Settings

_SUSCEPTIBLE, _EXPOSED, _INFECTED, _RECOVERED, _DEAD = range(5)
_EXPOSURE, _CONFIRMATION, _RECOVERY, _DEATH = range(4)
_DAYS_BEFORE_ESTIMATES = 12
"""Until then R_t would mostly reflect the guess about the days before the data."""


class ReportFit(Fit):
    target = "new_confirmed"

    def __init__(
        self, view: Dataset, day: int, population: Population, settings: Settings, placement: Placement
    ) -> None:
        super().__init__(view, day, population, settings)
        if self.kit.reported is None:
            raise InputError(f"The domain {self.domain.name!r} has no measurement model for case reports.")
        self.memory, self._placement = self.kit.memory, placement
        self.people_per_agent = self._scale = people_per_agent(view)
        self._cases = case_agents(view, self._scale)
        stays, series = self._prior_stays(), series_of(view)
        self._infectious = survival(stays[_RECOVERY] + stays[_DEATH])
        self._model = ReportModel.fit(
            series, stays[_CONFIRMATION], self._infectious, view.info.interval == "week"
        )
        self._exposures = self._model.base_exposures(series)[: -MEMORY_DAYS - 1 : -1] / self._scale
        self.ledger = self.ledger_of(view)
        self._set_mechanism(stays)

    def states(self, previous: Ints | None) -> tuple[Ints, Ints]:
        """The exposed follow the latest ratio here. At an origin `nowcast` replaces them."""
        states, entered = np.zeros((1, self.view.size), np.uint8), np.zeros((1, self.view.size), np.int16)
        agents = self._placement.agents(self.view, self._cases, self._scale)
        states[0, agents], entered[0, agents] = self._case_states(self._cases, self.day)
        weights = recency(len(self.ledger), self.memory.half_life)
        events, expected = (weights @ table[:, 0] for table in (self.ledger.events, self.ledger.expected))
        self.nowcast(states, entered, ((events + 1) / (expected + 1))[None, None])
        return states[0], entered[0]

    def nowcast(self, states: Ints, entered: Ints, multipliers: Floats) -> None:
        ages = np.arange(MEMORY_DAYS)
        # Exposures older than the lag surface in the very next reports, so they take the first day's ratio.
        ratios = multipliers[:, np.maximum(multipliers.shape[1] - 1 - ages, 0), _EXPOSURE]
        unseen = np.cumsum((ratios * self._exposures * self._model.unconfirmed)[:, ::-1], axis=1)
        rounding = uniforms(
            self.settings.seed, np.arange(len(states)), self.day, Purpose.NOWCAST, np.zeros(1, int)
        )
        counts = np.diff(np.floor(unseen + rounding), prepend=0).astype(np.int64)
        states[states == _EXPOSED] = _SUSCEPTIBLE
        line = np.roll(self._placement.line, -int(self._cases.number.max(initial=0)))
        line = line[states[0, line] == _SUSCEPTIBLE]
        for replicate, by_age in enumerate(counts):
            days = np.repeat(self.day - ages[::-1], np.minimum(by_age, len(line)))[: len(line)]
            states[replicate, line[: len(days)]], entered[replicate, line[: len(days)]] = _EXPOSED, days

    def ledger_of(self, later: Dataset) -> Ledger:
        shape = len(self.domain.transitions), len(self.domain.states)
        return with_context(self._model.ledger(series_of(later), _EXPOSURE, *shape), later)

    def observed_counts(self, dataset: Dataset, day: int) -> Floats:
        counts = np.full(len(self.domain.states), np.nan)
        if day < dataset.days and np.isfinite(dataset.values[day]):
            states, _ = self._case_states(case_agents(dataset.as_of(day), self._scale), day)
            counts[_INFECTED:] = np.bincount(states, minlength=len(counts))[_INFECTED:]
        return counts

    def readout(self, rng: np.random.Generator) -> Readout:
        return self._model.readout(rng, _CONFIRMATION)

    def reproduction(self) -> Floats:
        estimates = estimate_reproduction(self.ledger, _EXPOSURE)
        estimates[: max(len(estimates) - self.view.days + _DAYS_BEFORE_ESTIMATES, 0)] = np.nan
        return estimates

    def _case_states(self, cases: CaseAgents, day: int) -> tuple[Ints, Ints]:
        """Where the list records no recovery at all, cases recover by the infectious period."""
        recovered = cases.recovered
        if np.isnan(recovered).all():
            draws = uniforms(self.settings.seed, 0, 0, Purpose.STAY, cases.number)
            recovered = cases.confirmed + np.searchsorted(-self._infectious, -draws).astype(float)
        outcomes = [cases.died <= day, recovered <= day]
        states = np.select(outcomes, [_DEAD, _RECOVERED], _INFECTED)
        return states, np.select(outcomes, [cases.died, recovered], cases.confirmed).astype(np.int64)

    def _set_mechanism(self, stays: Floats) -> None:
        """Rates at which the agents as reset give the measurement model's base exposures."""
        counts = np.bincount(self.states(None)[0], minlength=len(self.domain.states))
        susceptible = max(counts[_SUSCEPTIBLE], 1)
        spread, outside = np.zeros((2, len(stays)))
        spread[_EXPOSURE] = self.view.size / susceptible / self._infectious.sum()
        imported = IMPORTED_PER_DAY / self._scale
        outside[_EXPOSURE] = imported / susceptible
        outside_share = min(imported / self._exposures[0], 0.99)
        mechanism = self._assume(spread, outside, outside_share)
        stays[_RECOVERY], stays[_DEATH] = self._outcome_stays(stays)
        self.mechanism = replace(mechanism, stays=stays)
        if np.isfinite(self._cases.recovered).any():
            # Cases then stay infected until discharge, long after they have stopped spreading.
            self.mechanism = replace(self.mechanism, spreading_days=round(self._infectious.sum()))

    def _outcome_stays(self, prior: Floats) -> tuple[Floats, Floats]:
        """[MEMORY_DAYS] each, for recovery and death. Nobody dies in a forecast if no death is on record."""
        cases = self._cases
        states, since = self._case_states(cases, self.day)
        days = np.clip(np.where(states == _INFECTED, self.day, since) - cases.confirmed, 0, MEMORY_DAYS)
        at_risk = np.cumsum(np.bincount(days, minlength=MEMORY_DAYS + 1)[::-1])[::-1][1:].astype(float)

        def fitted(state: int, transition: int) -> Floats:
            left = np.bincount(np.maximum(days[states == state] - 1, 0), minlength=MEMORY_DAYS)
            return fit_stays(left.astype(float), at_risk, prior[transition])

        death = fitted(_DEAD, _DEATH) if (states == _DEAD).any() else np.zeros(MEMORY_DAYS)
        if np.isfinite(cases.recovered).any():
            return fitted(_RECOVERED, _RECOVERY), death
        return np.maximum(prior[_RECOVERY] + prior[_DEATH] - death, 0), death
