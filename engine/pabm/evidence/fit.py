"""What every kind of evidence provides at an origin."""

from abc import ABC, abstractmethod
from dataclasses import replace
from functools import cached_property

import numpy as np
import pandas as pd

from pabm.arrays import Floats, Ints
from pabm.data.dataset import Dataset
from pabm.domains.kit import HISTORIES, Memory
from pabm.domains.kits import kit_of
from pabm.domains.ledger import LEDGER_DAYS, Ledger
from pabm.domains.measurement import Readout
from pabm.domains.spec import OUTSIDE
from pabm.domains.stays import prior_stays
from pabm.sampler.mechanism import Mechanism, Population, assumed_exposure, assumed_shares, with_fixed_shares
from pabm.sampler.rules import spreading_transitions
from pabm.settings.model import Settings


class Fit(ABC):
    """The base model and its ledger, from a view of the data that ends on `day` and from nothing else."""

    mechanism: Mechanism
    ledger: Ledger
    exposure_shares: Floats
    """[routes]"""
    memory: Memory = HISTORIES
    people_per_agent: float = 1.0
    target: str | None = None
    """The forecast target that the observed series stands for."""
    categorical: bool = False
    expected_shares: Floats | None = None
    """[states] where the forecast rests on expected shares and not on the few agents themselves."""

    def __init__(self, view: Dataset, day: int, population: Population, settings: Settings) -> None:
        self.view, self.day, self.population, self.settings = view, day, population, settings
        self.domain, self.kit = view.domain, kit_of(view.domain)

    @cached_property
    def shock_scales(self) -> Floats:
        """[transitions] how much of the fused spread the replicates draw.

        A measurement model puts all surprise on the transitions that it sees, so the others get none.
        """
        seen = self.ledger.expected.sum(axis=(0, 1)) > 0
        measured = self.memory is not HISTORIES and seen.any()
        scales: Floats = self.memory.lasting_spread * (seen if measured else np.ones(len(seen)))
        return scales

    @abstractmethod
    def states(self, previous: Ints | None) -> tuple[Ints, Ints]:
        """[agents] each: the states that the evidence gives, and the day on which each was entered."""

    @abstractmethod
    def ledger_of(self, later: Dataset) -> Ledger:
        """The ledger of a later view under this base model, by which its predictions are judged."""

    @abstractmethod
    def observed_counts(self, dataset: Dataset, day: int) -> Floats:
        """[states] agents that the data shows on any day, at this fit's scale. It is only ever displayed."""

    def nowcast(self, states: Ints, entered: Ints, multipliers: Floats) -> None:  # noqa: B027
        """Add the unseen to [replicates, agents], given multipliers [replicates, lag, transitions]."""

    def readout(self, rng: np.random.Generator) -> Readout | None:
        """The measurement model; None where the series simply counts a transition, or is not modelled."""
        return None

    def reproduction(self) -> Floats | None:
        """[days, 2] mean and deviation of log R_t up to `day`."""
        return None

    def reproduction_of(self, flows: Floats, spreading: Floats) -> Floats | None:
        """[replicates] R_t from flows [replicates, transitions] and spreaders [replicates, channels].

        Exposure from outside is nobody's doing, so it counts as that many more spreaders.
        """
        if self.kit.reproduces is None:
            return None
        spreaders = spreading[:, spreading_transitions(self.domain).index(self._reproducing)]
        *routes, outside = self.mechanism.exposure[self._reproducing]
        each = float(np.r_[self.population.mean_contact, 1] @ routes)
        unseen = outside * self.population.size / max(each, 1e-12)
        per_spreader = flows[:, self._reproducing] / np.maximum(spreaders + unseen, 1)
        return np.where(spreaders > 0, per_spreader * self._spreading_time(self.mechanism), np.nan)

    @property
    def _reproducing(self) -> int:
        return self.domain.transition_names.index(str(self.kit.reproduces))

    def _spreading_time(self, mechanism: Mechanism) -> float:
        return mechanism.spreading_time(
            self.domain, str(self.domain.transitions[self._reproducing].spread_by)
        )

    def _assume(self, spread: Floats, outside: Floats, outside_share: float = 0.0) -> Mechanism:
        """A mechanism with assumed shares; see `assumed_exposure` for the arguments."""
        layers = self.population.network.layers
        mechanism = Mechanism(self._prior_stays(), np.zeros(0), layers)
        shares = assumed_shares(self.population) * (1 - outside_share)
        shares[-1] = outside_share
        self.exposure_shares = with_fixed_shares(shares, mechanism.routes, self.settings.exposure_shares)
        if OUTSIDE in self.settings.exposure_shares and outside_share > 0:
            outside = outside * self.exposure_shares[-1] / outside_share
        contact = self.exposure_shares / max(1 - outside_share, 1e-9)
        return replace(mechanism, exposure=assumed_exposure(self.population, spread, outside, contact))

    def _domain_rates(self) -> tuple[Floats, Floats]:
        """[transitions] each: cases a day per spreader, and the daily probability without contact."""
        transitions = self.domain.transitions
        spread = np.array([t.rate if t.spread_by else 0.0 for t in transitions])
        return spread, np.array([t.spontaneous for t in transitions])

    def _outside_share(self, spread: Floats, outside: Floats, shares: Floats) -> float:
        """The part of all exposure that needs no contact, when the states have these shares."""
        names = self.domain.state_names
        spreaders = [shares[names.index(t.spread_by or t.source)] for t in self.domain.transitions]
        at_risk = shares[self.domain.sources]
        everything = float(at_risk @ (outside + spread * spreaders))
        return min(float(at_risk @ outside) / max(everything, 1e-12), 0.99)

    def _prior_stays(self) -> Floats:
        disease = self.view.info.disease.model_copy(
            update=self.settings.disease.model_dump(exclude_none=True)
        )
        return prior_stays(
            self.domain, self.kit.mean_stays(self.settings.model_copy(update={"disease": disease}))
        )


def series_of(view: Dataset) -> pd.Series:
    return pd.Series(view.values, view.observed.index)


def with_context(ledger: Ledger, view: Dataset) -> Ledger:
    """The ledger cut to its usual length, with the view's context series."""
    context = view.observed.iloc[-LEDGER_DAYS:].drop(columns="value").select_dtypes("number")
    return replace(ledger, signals={name: context[name].to_numpy(float) for name in context}).last(
        LEDGER_DAYS
    )
