"""State histories: every agent's state is known on every day."""

from dataclasses import replace

import numpy as np

from pabm.arrays import Floats, Ints
from pabm.data.dataset import Dataset, StateHistory
from pabm.domains.epidemic.measurement import estimate_reproduction
from pabm.domains.ledger import LEDGER_DAYS, LOOKBACK, Ledger, recency
from pabm.evidence.fit import Fit, with_context
from pabm.evidence.stay_fitting import fit_stays
from pabm.evidence.tally import Tally, tally_day
from pabm.progress import Progress
from pabm.sampler.mechanism import Population, assumed_shares, with_fixed_shares
from pabm.sampler.rules import compile_rules, spreading_transitions
from pabm.settings.model import Settings

_STAY_HALF_LIFE = 10
_ROUTE_HALF_LIFE = 10
_PRIOR_CASES = 3.0
_PRIOR_OUTSIDE_SHARE = 0.1
_EM_ROUNDS = 25
_NO_HISTORY = StateHistory(np.zeros(0, np.int32), np.zeros(0, np.int32), np.zeros(0, np.uint8))


class HistoryFit(Fit):
    def __init__(
        self,
        view: Dataset,
        day: int,
        population: Population,
        settings: Settings,
        labels: Ints,
        tallies: dict[int, Tally],
        progress: Progress,
    ) -> None:
        """`tallies` is a cache by day, valid for this population and these labels."""
        super().__init__(view, day, population, settings)
        self._tallies, self._progress = tallies, progress
        self.target = "new_confirmed" if self.kit.reported else None
        prior = self._assume(*self._domain_rates())
        if view.info.reconstruction and self.kit.reproduces:
            # A cohort is the future cases of a far larger public, and its cases stay listed until discharge.
            prior = replace(prior, fixed_flow=True, spreading_days=round(self._spreading_time(prior)))
        self.mechanism, self._rules = prior, compile_rules(population, prior, labels)
        if past := self._tallies_up_to(view):
            self.mechanism = replace(prior, stays=self._fit_stays(past), exposure=self._fit_exposure(past))
            recent = sum(tally.routes.sum(axis=0) for tally in past[-7:]) * self.mechanism.exposure
            if recent.sum() > 0:
                self.exposure_shares = recent.sum(axis=0) / recent.sum()
            cases = sum(len(rows) for tally in past[-LOOKBACK:] for rows in tally.cases.values())
            measured = cases > 10 * _PRIOR_CASES and not settings.exposure_shares
            self.mechanism = replace(self.mechanism, measured=measured)
        self.ledger = self.ledger_of(view)

    def states(self, previous: Ints | None) -> tuple[Ints, Ints]:
        return (self.view.histories or _NO_HISTORY).on(self.day, self.view.size)

    def ledger_of(self, later: Dataset) -> Ledger:
        past = self._tallies_up_to(later)
        shape = (len(past), int(self._rules.group.max()) + 1, len(self.domain.transitions))
        stays, exposure = self.mechanism.stays, self.mechanism.exposure
        events = np.reshape([tally.events.sum(axis=2) for tally in past], shape)
        expected = [
            (tally.at_risk * stays).sum(axis=2) + (tally.routes * exposure).sum(axis=2) for tally in past
        ]
        shares = np.reshape([tally.shares for tally in past], (len(past), len(self.domain.states)))
        return with_context(Ledger(events, np.reshape(expected, shape), later.values, shares), later)

    def observed_counts(self, dataset: Dataset, day: int) -> Floats:
        if day >= dataset.days:
            return np.full(len(self.domain.states), np.nan)
        return (dataset.histories or _NO_HISTORY).counts_on(day, dataset.size, len(self.domain.states))

    def reproduction(self) -> Floats | None:
        past = self._tallies_up_to(self.view)
        if self.kit.reproduces is None or not past:
            return None
        days = self._spreading_time(self.mechanism)
        ledger = self.ledger.last(len(past))
        at_one = np.array([tally.spreading / days for tally in past])[:, None, :]
        return estimate_reproduction(replace(ledger, expected=at_one), self._reproducing)

    def _tallies_up_to(self, view: Dataset) -> list[Tally]:
        days = range(max(view.days - LEDGER_DAYS, 1), view.days)
        for day in days:
            if day not in self._tallies:
                self._progress.check()
                histories = view.histories or _NO_HISTORY
                self._tallies[day] = tally_day(
                    self.population, self._rules, histories, day, self.mechanism.fixed_flow
                )
                self._tallies.pop(day - 2 * LEDGER_DAYS, None)
        return [self._tallies[day] for day in days]

    def _fit_stays(self, past: list[Tally]) -> Floats:
        weights = recency(len(past), _STAY_HALF_LIFE)
        events = np.tensordot(weights, [tally.events.sum(axis=0) for tally in past], 1)
        at_risk = np.tensordot(weights, [tally.at_risk.sum(axis=0) for tally in past], 1)
        stays = self.mechanism.stays.copy()
        for transition in np.flatnonzero(stays.any(axis=1)):
            stays[transition] = fit_stays(events[transition], at_risk[transition], stays[transition])
        return stays

    def _fit_exposure(self, past: list[Tally]) -> Floats:
        exposure = self.mechanism.exposure.copy()
        for transition in spreading_transitions(self.domain):
            exposure[transition] = self._fit_routes(past[-LOOKBACK:], transition)
        return exposure

    def _fit_routes(self, past: list[Tally], transition: int) -> Floats:
        """[routes] an additive Poisson model by EM: the routes that reached a case share the blame."""
        weights = recency(len(past), _ROUTE_HALF_LIFE)
        units = weights @ np.array([tally.routes[:, transition].sum(axis=0) for tally in past])
        reached = np.concatenate([tally.cases[transition] for tally in past])
        kept = np.array([len(tally.cases[transition]) for tally in past])
        happened = weights * np.array([tally.events[:, transition].sum() for tally in past])
        case_weights = np.repeat(happened / np.maximum(kept, 1), kept)

        prior = self.mechanism.exposure[transition].copy()
        prior[-1] = max(prior[-1], _PRIOR_OUTSIDE_SHARE * (happened.sum() + 0.5) / max(units[-1], 1))
        pseudo_cases = _PRIOR_CASES * (assumed_shares(self.population) + _PRIOR_OUTSIDE_SHARE)
        pseudo_units = pseudo_cases / np.maximum(prior, 1e-30)
        rates = prior
        for _ in range(_EM_ROUNDS):
            blame = rates * ((case_weights / np.maximum(reached @ rates, 1e-300)) @ reached)
            rates = (blame + pseudo_cases) / (units + pseudo_units)
        if fixed := self.settings.exposure_shares:
            flows = rates * units
            shares = with_fixed_shares(flows / max(flows.sum(), 1e-300), self.mechanism.routes, fixed)
            rates = np.where(
                units > 0, shares * flows.sum() / np.maximum(units, 1e-300), rates * (shares > 0)
            )
        fitted: Floats = rates
        return fitted
