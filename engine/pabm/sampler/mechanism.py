"""The mechanistic model behind every agent's base probabilities."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from pabm.arrays import Floats
from pabm.data.network import Network
from pabm.domains.spec import MIXING, OUTSIDE, Domain
from pabm.domains.stays import mean_stay, survival

ALWAYS = 30_000


@dataclass(frozen=True, eq=False)
class Mechanism:
    """An agent's base probability is its relative risk times `stays`, or times its exposure."""

    stays: Floats
    """[transitions, MEMORY_DAYS] daily probability by days in state; zero where contact drives it."""
    exposure: Floats
    """[transitions, routes] probability per unit of each route; zero where contact plays no part.

    A layer's unit is the weight of spreading neighbours, mixing's the share of agents spreading, outside's 1.
    """
    layers: tuple[str, ...]
    spreading_days: int = ALWAYS
    """Agents spread only for this many days after entering a spreading state."""
    fixed_flow: bool = False
    """Exposure is divided by the source state's share, as they stand for a pool that does not drain."""
    measured: bool = False
    """The routes' rates were fitted to who changed state, and not assumed."""

    @property
    def routes(self) -> tuple[str, ...]:
        return (*self.layers, MIXING, OUTSIDE)

    def spreading_time(self, domain: Domain, state: str) -> float:
        """Mean days for which an agent that enters `state` spreads."""
        leaving = self.stays[domain.exits(state)].sum(axis=0)
        if self.spreading_days == ALWAYS:
            return mean_stay(leaving)
        return float(survival(leaving)[: self.spreading_days].sum())


@dataclass(frozen=True, eq=False)
class Population:
    """The agents and their contacts as known at an origin."""

    domain: Domain
    agents: pd.DataFrame
    network: Network

    @property
    def size(self) -> int:
        return len(self.agents)

    @cached_property
    def risks(self) -> dict[int, Floats]:
        """[agents] relative risks with mean 1, for each transition that depends on an attribute."""
        risks = {}
        for index, transition in enumerate(self.domain.transitions):
            terms = [slope * self.standardised(name) for name, slope in transition.risk.items()]
            if np.any(terms):
                risk = np.exp(np.sum(terms, axis=0))
                risks[index] = (risk / risk.mean()).astype(np.float32)
        return risks

    @cached_property
    def mean_contact(self) -> Floats:
        """[layers] the total weight of an average agent's edges."""
        network = self.network
        return 2 * np.bincount(network.layer, network.weight, len(network.layers)) / self.size

    @cached_property
    def most_contact(self) -> float:
        """The largest total weight of any agent's edges."""
        return float(self.network.adjacency().dot(np.ones(self.size, np.float32)).max(initial=0))

    def reach(self, exposure: Floats) -> Floats:
        """[agents] with mean 1: how much each would expose others, at these rates [routes]."""
        network = self.network
        contact = network.weight * exposure[network.layer]
        reach = (
            exposure[-2]
            + 1e-30
            + sum(np.bincount(ends, contact, self.size) for ends in (network.source, network.target))
        )
        relative: Floats = reach / reach.mean()
        return relative

    def standardised(self, attribute: str) -> Floats:
        """[agents] z-scores within ±3; zero where the attribute is absent, missing or not a number."""
        if attribute not in self.agents:
            return np.zeros(self.size)
        values = pd.to_numeric(self.agents[attribute], errors="coerce").astype(float)
        scores: Floats = ((values - values.mean()) / values.std()).fillna(0).clip(-3, 3).to_numpy()
        return scores


def assumed_shares(population: Population) -> Floats:
    """[routes] shares of exposure before any evidence. A layer new to the domain goes by its weight."""
    usual, layers = population.domain.layer_shares, population.network.layers
    present = population.mean_contact > 0
    shares = np.array([usual.get(layer, 0.0) for layer in layers]) * present
    unknown = np.array([layer not in usual for layer in layers], bool) & present
    if unknown.any():
        # By weight of contact, so that a few traced links do not take a whole layer's part.
        contact = population.mean_contact / population.mean_contact.sum()
        shares = shares * (1 - contact[unknown].sum())
        shares[unknown] = contact[unknown] * (sum(usual.values()) or 0.8)
    routes: Floats = np.r_[shares, max(1 - shares.sum(), 0), 0.0]
    return routes


def with_fixed_shares(shares: Floats, routes: tuple[str, ...], fixed: Mapping[str, float]) -> Floats:
    """[routes] with the user's shares in place, and the others scaled to fill what is left."""
    if not fixed:
        return shares
    chosen = np.array([fixed.get(route, 0.0) for route in routes])
    free = np.where([route in fixed for route in routes], 0, shares + 1e-12)
    filled: Floats = chosen + free * max(1 - chosen.sum(), 0) / max(free.sum(), 1e-300)
    return filled


def assumed_exposure(population: Population, spread: Floats, outside: Floats, shares: Floats) -> Floats:
    """[transitions, routes] rates at which one spreader causes `spread` cases a day, split by `shares`.

    `spread` and `outside` (a daily probability) are [transitions]; `shares` is [routes].
    """
    contact = np.r_[population.mean_contact, 1.0]
    per_unit = np.divide(shares[:-1], contact, out=np.zeros(len(contact)), where=contact > 0)
    return np.column_stack([np.outer(spread, per_unit), outside])
