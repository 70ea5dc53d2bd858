"""Flattens a mechanism and a population into what the kernels read."""

import numpy as np

from pabm.arrays import Floats, Ints
from pabm.domains.spec import Domain
from pabm.sampler.kernels import BLOCK, Agents, Rules, Scratch, spread
from pabm.sampler.mechanism import Mechanism, Population

_MOST_STEPS = 2**30
"""Pressure on the best-connected agent with all its neighbours spreading, which leaves int32 some room."""


def spreading_transitions(domain: Domain) -> list[int]:
    """The transitions that spread by contact. Their order numbers the channels of pressure."""
    return [index for index, transition in enumerate(domain.transitions) if transition.spread_by]


def spreader_states(domain: Domain) -> list[int]:
    return [domain.state_names.index(t.spread_by) for t in domain.transitions if t.spread_by]


def compile_rules(population: Population, mechanism: Mechanism, groups: Ints) -> Rules:
    domain, risks = population.domain, population.risks
    contact = spreading_transitions(domain)
    channel, risk_row = np.full(len(domain.transitions), -1), np.zeros(len(domain.transitions), np.int64)
    channel[contact], risk_row[list(risks)] = np.arange(len(contact)), np.arange(len(risks)) + 1
    rates = mechanism.exposure[contact, :-2]
    unit = np.maximum(rates.max(axis=1, initial=0) * population.most_contact / _MOST_STEPS, 1e-30)
    return Rules(
        source=np.array(domain.sources, np.uint8),
        target=np.array(domain.targets, np.uint8),
        stays=np.array(mechanism.stays, np.float32, order="C"),
        channel=channel,
        spreader=np.array(spreader_states(domain), np.uint8),
        unit=unit,
        layer_steps=np.array(rates / unit[:, None], np.float32, order="C"),
        mixing=np.array(mechanism.exposure[contact, -2], np.float64),
        spreading_days=mechanism.spreading_days,
        risk_row=risk_row,
        risk=np.array([np.ones(population.size, np.float32), *risks.values()], np.float32),
        group=groups.astype(np.uint16),
        keep=np.zeros((0, len(mechanism.layers)), np.float32),
    )


def with_own_factors(rules: Rules, agents: Ints, factors: Floats) -> Rules:
    """The risks of `agents` times factors [len(agents), transitions], as their EntityAgents judged."""
    risk = rules.risk[np.r_[0, rules.risk_row]]
    risk[1:, agents] *= factors.T
    return rules._replace(risk_row=np.arange(1, len(risk)), risk=risk)


def without_pressure(states: Ints, entered: Ints, channels: int) -> Agents:
    """`states` and `entered` are [agents] or [replicates, agents]. `spread` fills in the rest."""
    shape = (*states.shape[:-1], channels, states.shape[-1])
    return Agents(
        states, entered, np.zeros(shape, np.uint8), np.zeros(shape, np.int32), np.zeros(shape[:-1], np.int64)
    )


def new_scratch(transitions: int) -> Scratch:
    padded = BLOCK + 8
    return Scratch(
        np.zeros(BLOCK, np.float32),
        np.zeros(padded, np.uint8),
        np.zeros(padded, np.uint32),
        np.zeros(transitions),
    )


def route_units(population: Population, rules: Rules, states: Ints, entered: Ints, day: int) -> Floats:
    """[routes, channels, agents] how much of each route of exposure reaches each agent on `day`."""
    layers, channels = len(population.network.layers), len(rules.spreader)
    units = np.ones((layers + 2, channels, population.size), np.float32)
    step = max(population.most_contact, 1e-9) / _MOST_STEPS
    # With no layers, one pass is still needed to count the spreaders.
    for layer in range(max(layers, 1)):
        alone, agents = np.zeros_like(rules.layer_steps), without_pressure(states, entered, channels)
        alone[:, layer : layer + 1] = 1 / step
        spread(rules._replace(layer_steps=alone), population.network.neighbours, agents, day, new_scratch(0))
        units[layer] = agents.pressure * step
    units[layers] = agents.spreading[:, None] / population.size
    return units
