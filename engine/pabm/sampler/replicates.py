"""Steps every replicate of the population through a day, on threads."""

import copy
import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache
from itertools import pairwise

import numpy as np

from pabm.arrays import Floats, Ints
from pabm.sampler import kernels
from pabm.sampler.kernels import BLOCK, Agents, Rules
from pabm.sampler.mechanism import Mechanism, Population
from pabm.sampler.rules import new_scratch, spreader_states, spreading_transitions, without_pressure

_AGENT_STEPS_PER_THREAD = 40_000


@dataclass(frozen=True, eq=False)
class Survey:
    """Replicate 0 on the morning of a day, by group."""

    sums: Floats  # [groups, transitions] of base probabilities
    census: Ints  # [groups, states]
    spreading: Floats  # [channels]


@dataclass(frozen=True, eq=False)
class Outcome:
    """What a day did, by replicate."""

    flows: Ints  # [replicates, transitions] agents that made each transition
    expected_flows: Floats  # the same, free of sampling noise
    spreading: Floats  # [replicates, channels] agents that were spreading


class Replicates:
    """Agents' states in every replicate. Replicate 0 is surveyed first, since the pathways read it."""

    def __init__(
        self,
        population: Population,
        mechanism: Mechanism,
        states: Ints,
        entered: Ints,
        seed: int,
        threads: int | None = None,
        shares: Floats | None = None,
    ) -> None:
        """`states` and `entered` are [replicates, agents].

        With `shares` [states], each replicate also carries its expected counts, and its agents count for as
        much as that many average ones would: a few hundred then stand for a public without their own noise.
        """
        self.states, self.entered = states, entered
        self._domain = domain = population.domain
        self._graph, self._mechanism, self._seed = population.network.neighbours, mechanism, seed
        self._threads = threads or os.cpu_count() or 1
        self._contact, self._spreaders = spreading_transitions(domain), spreader_states(domain)
        self._change = np.eye(len(domain.states), dtype=np.int64)[domain.targets]
        self._change[np.arange(len(domain.transitions)), domain.sources] = -1
        self._everyone = without_pressure(states, entered, len(self._contact))
        self._pressed_under: Rules | None = None
        self._scratch = [new_scratch(len(domain.transitions)) for _ in range(self._threads)]
        self._totals = np.empty((min(self._threads, len(states)), population.size), np.float32)
        self.counts = np.stack([np.bincount(row, minlength=len(domain.states)) for row in states])
        self._moved_out, self._risks = np.zeros_like(self.counts), population.risks
        self._reach = (
            [] if shares is None else [population.reach(mechanism.exposure[t]) for t in self._contact]
        )
        self.expected = None if shares is None else np.tile(shares * population.size, (len(states), 1))

    def survey(self, rules: Rules, day: int) -> Survey:
        agents, gains, total = self._pressed(rules, day, 0), self.gains(slice(1))[0], self._totals[0]
        sums, census = self._tallies(rules, ())

        def survey_blocks(thread: int, low: int, high: int) -> None:
            kernels.survey(
                rules, agents, day, gains, self._scratch[thread], low, total, sums[low:high], census[low:high]
            )

        self._share_out(survey_blocks, 0, len(sums), BLOCK)
        return Survey(sums.sum(axis=0), census.sum(axis=0), agents.spreading.astype(float))

    def survey_unthinned(self, rules: Rules, day: int) -> Survey:
        """Replicate 0 as it would be with every layer whole. It does not prepare a `step`."""
        apart = copy.copy(self)
        apart._everyone = without_pressure(self.states[:1], self.entered[:1], len(self._contact))
        return apart.survey(rules._replace(keep=rules.keep[:0]), day)

    def step(self, rules: Rules, day: int, survey: Survey, multipliers: Floats) -> Outcome:
        """Draw `day` with multipliers [replicates, groups, transitions], right after `survey` of `rules`."""
        count, size = self.states.shape
        gains, first, at_risk = self.gains(), self._replicate(0), self._at_risk()
        sums, census = self._tallies(rules, (count,))
        flows = np.zeros((count, len(self._change)), np.int64)
        # Rows far apart, so that threads do not write to one cache line.
        first_flows = np.zeros((self._threads, 16, len(self._change)), np.int64)[:, 0]
        sums[0, 0] = survey.sums

        def realise_first(thread: int, low: int, high: int) -> None:
            today = (rules, first, day, gains[0], self._scratch[thread], self._totals[0], multipliers[0])
            kernels.realise(*today, self._seed, 0, low, high, first_flows[thread])

        def step_others(thread: int, low: int, high: int) -> None:
            today = (
                rules,
                self._graph,
                self._everyone,
                day,
                gains,
                self._scratch[thread],
                self._totals[thread],
            )
            kernels.step_replicates(*today, multipliers, self._seed, low, high, sums, census, flows)

        self._share_out(realise_first, 0, size, 1)
        self._share_out(step_others, 1, count, size)
        flows[0] = first_flows.sum(axis=0)
        expected_flows = self._expected_flows(
            (sums.sum(axis=1) * multipliers).sum(axis=1), at_risk, multipliers
        )
        self.counts = self.counts + flows @ self._change
        if self.expected is not None:
            self.expected = self.expected + expected_flows @ self._change
        return Outcome(flows, expected_flows, self._everyone.spreading.astype(float))

    def move(self, replicate: int, agents: Ints, source: int, target: int, day: int) -> None:
        """Put agents of state `source` into `target` on the morning of `day`, by intervention."""
        self.states[replicate, agents], self.entered[replicate, agents] = target, day - 1
        if self.expected is not None and len(agents):
            moved = self.expected[replicate, source] * len(agents) / self.counts[replicate, source]
            self.expected[replicate, [source, target]] += [-moved, moved]
        self.counts = self.counts.copy()
        self.counts[replicate, [source, target]] += [-len(agents), len(agents)]
        self._moved_out[replicate, source] += len(agents)

    def probabilities(
        self, rules: Rules, day: int, replicate: int, multipliers: Floats, states: Ints, entered: Ints
    ) -> Floats:
        """[agents, transitions] under one replicate's exposure, for agents supposed to be in `states`."""
        agents, gains = self._pressed(rules, day, replicate), self.gains(slice(replicate, replicate + 1))[0]
        out = np.zeros((len(states), len(self._change)))
        kernels.fill_probabilities(rules, agents, day, gains, multipliers, states, entered, out)
        return out

    def gains(self, replicates: slice = slice(None)) -> Floats:
        """[replicates, 2, channels]: the factor on contact, and the probability from outside."""
        counts = self.counts[replicates]
        gains = np.ones((len(counts), 2, len(self._contact)))
        gains[:, 1] = self._mechanism.exposure[self._contact, -1]
        pool: Floats | Ints
        if self.expected is None:
            # Those whom an intervention took out still count, or the rest would make up for them.
            pool = counts + self._moved_out[replicates]
        else:
            pool = self.expected[replicates]
            for channel, (state, reach) in enumerate(zip(self._spreaders, self._reach, strict=True)):
                gains[:, 0, channel] = pool[:, state] / np.maximum(
                    self._total(state, reach, replicates), 1e-9
                )
        if self._mechanism.fixed_flow:
            sources = [self._domain.sources[transition] for transition in self._contact]
            gains *= self.states.shape[1] / np.maximum(pool[:, None, sources], 1)
        return gains

    def _at_risk(self) -> Floats:
        """[replicates, transitions] agents that can make each; beside expected counts, their summed risk."""
        at_risk = self.counts[:, self._domain.sources].astype(float)
        for transition, risk in self._risks.items() if self.expected is not None else ():
            at_risk[:, transition] = self._total(self._domain.sources[transition], risk, slice(None))
        return at_risk

    def _total(self, state: int, weights: Floats, replicates: slice) -> Floats:
        """[replicates] the weights of the agents in `state`."""
        totals: Floats = ((self.states[replicates] == state) * weights).sum(axis=1)
        return totals

    def _expected_flows(self, sums: Floats, at_risk: Floats, multipliers: Floats) -> Floats:
        """[replicates, transitions]: the agents' mean probabilities, applied to the expected counts."""
        sources = self._domain.sources
        usual = self._mechanism.stays[:, 0] * multipliers.mean(axis=1)
        hazards = np.where(at_risk > 0, sums / np.maximum(at_risk, 1e-9), usual)
        same_source = np.equal.outer(sources, sources)
        hazards /= np.maximum(hazards @ same_source, 1)
        flows: Floats = hazards * (at_risk if self.expected is None else self.expected[:, sources])
        return flows

    def _tallies(self, rules: Rules, leading: tuple[int, ...]) -> tuple[Floats, Ints]:
        shape = (*leading, -(-len(rules.group) // BLOCK), int(rules.group.max()) + 1)
        return np.zeros((*shape, len(self._change))), np.zeros((*shape, len(self._domain.states)), np.int64)

    def _replicate(self, replicate: int) -> Agents:
        return Agents(*(array[replicate] for array in self._everyone))

    def _pressed(self, rules: Rules, day: int, replicate: int) -> Agents:
        """One replicate with its pressure up to date. When the thinning changes, all start afresh."""
        before = self._pressed_under
        if before is not None and (len(before.keep) or len(rules.keep)) and before.keep is not rules.keep:
            for array in self._everyone[2:]:
                array.fill(0)
        self._pressed_under, agents = rules, self._replicate(replicate)
        kernels.spread(rules, self._graph, agents, day, self._scratch[0])
        return agents

    def _share_out(
        self, work: Callable[[int, int, int], None], low: int, high: int, agents_each: int
    ) -> None:
        """Run work(thread, low, high) over the range, on as many threads as it is worth."""
        worthwhile = (high - low) * agents_each // _AGENT_STEPS_PER_THREAD
        threads = max(min(self._threads, high - low, worthwhile), 1)
        spans = list(pairwise(low + (high - low) * part // threads for part in range(threads + 1)))
        others = [_pool().submit(work, thread, *spans[thread]) for thread in range(1, threads)]
        if high > low:
            work(0, *spans[0])
        for other in others:
            other.result()


@cache
def _pool() -> ThreadPoolExecutor:
    # Numba's own parallel layer aborts the process when two Python threads enter it.
    return ThreadPoolExecutor(os.cpu_count(), thread_name_prefix="pabm-sampler")
