"""Declared interventions, which act on the agents after fusion."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date

import numpy as np
import pandas as pd

from pabm.arrays import Bools, Floats, Ints
from pabm.sampler.draws import Purpose, uniforms
from pabm.sampler.kernels import Rules
from pabm.sampler.mechanism import Population
from pabm.sampler.replicates import Replicates, Survey
from pabm.settings.scenario import Intervention, MoveAgents, ScaleHazard, ThinLayer


@dataclass(frozen=True, eq=False)
class Measures:
    """The interventions in force on one day. Agents of a group share their cluster and their measures."""

    rules: Rules
    cluster_of: Ints  # [groups]
    factors: Floats  # [groups, transitions] on hazards

    def by_cluster(self, survey: Survey) -> Survey:
        member = np.equal.outer(np.arange(self.cluster_of.max() + 1), self.cluster_of).astype(np.int64)
        return Survey(member @ survey.sums, member @ survey.census, survey.spreading)


class Interventions:
    def __init__(
        self, declared: Sequence[Intervention], population: Population, rules: Rules, seed: int
    ) -> None:
        """`rules` are the untouched ones, with the clusters as groups."""
        self._declared, self._population, self._rules, self._seed = declared, population, rules, seed
        self._measures: tuple[tuple[int, ...], Measures] | None = None

    def on(self, today: date) -> Measures:
        active = tuple(
            index
            for index, item in enumerate(self._declared)
            if not isinstance(item, MoveAgents) and item.applies_on(today) and item.factor != 1
        )
        if self._measures is None or self._measures[0] != active:
            self._measures = (active, self._combine([self._declared[index] for index in active]))
        return self._measures[1]

    def move_agents(self, replicates: Replicates, day: int, today: date, yesterday: date) -> bool:
        """Make the moves due on the morning of `day`, and say if there were any.

        One that is dated on a day without trading happens on the next with it.
        """
        states, any_due = self._population.domain.state_names, False
        for index, move in enumerate(self._declared):
            if not isinstance(move, MoveAgents):
                continue
            first = move.start <= today and (yesterday < move.start or day == 1)
            if not (first or move.applies_on(today)):
                continue
            any_due = True
            source, target, chosen = (
                states.index(move.from_state),
                states.index(move.to_state),
                self._chosen(move),
            )
            for replicate, row in enumerate(replicates.states):
                agents = np.flatnonzero(chosen & (row == source))
                draws = uniforms(self._seed, replicate, day, Purpose.INTERVENTION + index, agents)
                moved = np.argsort(draws)[: move.count] if move.share is None else draws < move.share
                replicates.move(replicate, agents[moved], source, target, day)
        return any_due

    def _combine(self, active: list[Intervention]) -> Measures:
        domain, layers, clusters = self._population.domain, self._population.network.layers, self._rules.group
        if not active:
            count = int(clusters.max()) + 1
            return Measures(self._rules, np.arange(count), np.ones((count, len(domain.transitions))))
        masks, groups = [self._chosen(item) for item in active], clusters.astype(np.int64)
        for mask in masks:
            _, examples, groups = np.unique(2 * groups + mask, return_index=True, return_inverse=True)
        factors, keep = (
            np.ones((len(examples), len(domain.transitions))),
            np.ones((len(examples), len(layers)), np.float32),
        )
        for item, mask in zip(active, masks, strict=True):
            if isinstance(item, ScaleHazard):
                factors[mask[examples], domain.transition_names.index(item.transition)] *= item.factor
            elif isinstance(item, ThinLayer) and item.layer in layers:
                keep[mask[examples], layers.index(item.layer)] *= item.factor
        rules = self._rules._replace(
            group=groups.astype(np.uint16), keep=keep if (keep < 1).any() else keep[:0]
        )
        return Measures(rules, clusters[examples].astype(np.int64), factors)

    def _chosen(self, item: Intervention) -> Bools:
        chosen = np.ones(self._population.size, bool)
        if item.cluster is not None:
            chosen &= self._rules.group == item.cluster
        if item.attribute is not None:
            values = (
                pd.to_numeric(self._population.agents[item.attribute], errors="coerce")
                .astype(float)
                .to_numpy()
            )
            chosen &= values >= (-np.inf if item.minimum is None else item.minimum)
            chosen &= values <= (np.inf if item.maximum is None else item.maximum)
        return chosen
