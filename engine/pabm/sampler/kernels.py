"""The compiled inner loops: neighbour pressure, base probabilities and the competing-risk draw."""

from typing import NamedTuple

import numpy as np

from pabm.arrays import Floats, Ints
from pabm.data.network import Neighbours
from pabm.sampler.draws import compiled, inlined, stream, uniform

BLOCK = 16_384
"""Sums are kept per block of agents, so that they do not depend on how threads share the blocks."""


class Rules(NamedTuple):
    """A mechanism and one day's interventions, flattened for compiled code."""

    exit_start: Ints  # [states + 1] state s is left by exits[exit_start[s]:exit_start[s + 1]]
    exits: Ints  # [transitions]
    target: Ints  # [transitions]
    stays: Floats  # [transitions, memory days]
    channel: Ints  # [transitions] its row of pressure, or -1 without contact
    spreader: Ints  # [channels] the state that spreads it
    layer_rates: Floats  # [channels, layers]
    mixing: Floats  # [channels]
    spreading_days: int
    risk_row: Ints  # [transitions] its row of `risk`, or -1
    risk: Floats  # [rows, agents]
    group: Ints  # [agents] those of a group share their cluster and their interventions
    keep: Floats  # [groups, layers] the share of contact kept; no rows when nothing is thinned


class Scratch(NamedTuple):
    """One replicate's working arrays for a day."""

    pressure: Floats  # [channels, agents] from spreading neighbours
    spreading: Floats  # [channels] how many agents spread
    total: Floats  # [agents] the sum of each agent's base probabilities


@compiled
def spread(rules: Rules, graph: Neighbours, states: Ints, entered: Ints, day: int, scratch: Scratch) -> None:
    """Add each spreader's weighted contacts onto its neighbours."""
    start, neighbour, weight, layer = graph
    group, keep = rules.group, rules.keep
    for channel in range(len(rules.spreader)):
        pressure, rates = scratch.pressure[channel], rules.layer_rates[channel]
        pressure[:] = 0
        spreader, earliest, count = rules.spreader[channel], day - rules.spreading_days, 0
        for agent in range(len(states)):
            if states[agent] != spreader or entered[agent] < earliest:
                continue
            count += 1
            for edge in range(start[agent], start[agent + 1]):
                other, contact = neighbour[edge], weight[edge] * rates[layer[edge]]
                if len(keep):
                    contact *= min(keep[group[agent], layer[edge]], keep[group[other], layer[edge]])
                pressure[other] += contact
        scratch.spreading[channel] = count


@inlined
def _ambient(rules: Rules, scratch: Scratch, gains: Floats) -> Floats:
    """[channels] the exposure that everyone has. `gains` is [2, channels]: on contact, and outside."""
    ambient: Floats = gains[0] * rules.mixing * scratch.spreading / len(scratch.total) + gains[1]
    return ambient


@inlined
def base_probability(
    rules: Rules, pressure: Floats, gains: Floats, ambient: Floats, transition: int, agent: int, days: int
) -> float:
    channel, row = rules.channel[transition], rules.risk_row[transition]
    if channel < 0:
        probability = rules.stays[transition, max(min(days, rules.stays.shape[1] - 1), 0)]
    else:
        probability = gains[0, channel] * pressure[channel, agent] + ambient[channel]
    if row >= 0:
        probability *= rules.risk[row, agent]
    return min(probability, 1.0)  # type: ignore[no-any-return]


@compiled
def survey(
    rules: Rules,
    states: Ints,
    entered: Ints,
    day: int,
    gains: Floats,
    scratch: Scratch,
    first_block: int,
    sums: Floats,
    census: Ints,
) -> None:
    """Sum base probabilities [blocks, groups, transitions] and count agents [blocks, groups, states]."""
    ambient, pressure = _ambient(rules, scratch, gains), scratch.pressure
    for block in range(len(sums)):
        low = (first_block + block) * BLOCK
        for agent in range(low, min(low + BLOCK, len(states))):
            state, group, days, total = states[agent], rules.group[agent], day - 1 - entered[agent], 0.0
            census[block, group, state] += 1
            for slot in range(rules.exit_start[state], rules.exit_start[state + 1]):
                transition = rules.exits[slot]
                probability = base_probability(rules, pressure, gains, ambient, transition, agent, days)
                sums[block, group, transition] += probability
                total += probability
            scratch.total[agent] = total


@inlined
def _exit_probabilities(
    rules: Rules,
    pressure: Floats,
    gains: Floats,
    ambient: Floats,
    multipliers: Floats,
    agent: int,
    state: int,
    days: int,
    out: Floats,
) -> None:
    """Fill out[transition] for the exits of `state`, scaled down where they add up to more than 1."""
    total = 0.0
    for slot in range(rules.exit_start[state], rules.exit_start[state + 1]):
        transition = rules.exits[slot]
        base = base_probability(rules, pressure, gains, ambient, transition, agent, days)
        out[transition] = base * multipliers[rules.group[agent], transition]
        total += out[transition]
    if total > 1:
        for slot in range(rules.exit_start[state], rules.exit_start[state + 1]):
            out[rules.exits[slot]] /= total


@compiled
def realise(
    rules: Rules,
    states: Ints,
    entered: Ints,
    day: int,
    gains: Floats,
    scratch: Scratch,
    multipliers: Floats,
    seed: int,
    replicate: int,
    low: int,
    high: int,
    flows: Ints,
) -> None:
    """Line 18 of Algorithm 1: one uniform draw picks an exit, or none. Counts into flows[transitions]."""
    ambient, pressure, total = _ambient(rules, scratch, gains), scratch.pressure, scratch.total
    key, chances = stream(seed, replicate, day, 0), np.zeros(len(flows))
    # Most draws exceed even this bound, and those agents need no further work. The margin covers float32.
    ceiling = multipliers.max() * 1.0001
    for agent in range(low, high):
        draw = uniform(key, agent)
        if draw >= total[agent] * ceiling:
            continue
        state, days = states[agent], day - 1 - entered[agent]
        _exit_probabilities(rules, pressure, gains, ambient, multipliers, agent, state, days, chances)
        for slot in range(rules.exit_start[state], rules.exit_start[state + 1]):
            transition = rules.exits[slot]
            draw -= chances[transition]
            if draw < 0:
                states[agent], entered[agent] = rules.target[transition], day
                flows[transition] += 1
                break


@compiled
def step_replicates(
    rules: Rules,
    graph: Neighbours,
    states: Ints,
    entered: Ints,
    day: int,
    gains: Floats,
    scratch: Scratch,
    multipliers: Floats,
    seed: int,
    low: int,
    high: int,
    sums: Floats,
    census: Ints,
    flows: Ints,
    spreading: Floats,
) -> None:
    """A whole day for replicates `low` to `high`. All arrays but `scratch` lead with the replicate axis."""
    size = states.shape[1]
    for r in range(low, high):
        spread(rules, graph, states[r], entered[r], day, scratch)
        survey(rules, states[r], entered[r], day, gains[r], scratch, 0, sums[r], census[r])
        realise(
            rules, states[r], entered[r], day, gains[r], scratch, multipliers[r], seed, r, 0, size, flows[r]
        )
        spreading[r] = scratch.spreading


@compiled
def fill_probabilities(
    rules: Rules,
    states: Ints,
    entered: Ints,
    day: int,
    gains: Floats,
    scratch: Scratch,
    multipliers: Floats,
    out: Floats,
) -> None:
    """out[agents, transitions]: what `realise` would use, were the agents in `states`."""
    ambient, pressure = _ambient(rules, scratch, gains), scratch.pressure
    for agent in range(len(states)):
        state, days = states[agent], day - 1 - entered[agent]
        _exit_probabilities(rules, pressure, gains, ambient, multipliers, agent, state, days, out[agent])
