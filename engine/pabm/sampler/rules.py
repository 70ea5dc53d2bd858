"""Flattens a mechanism and a population into what the kernels read."""

import numpy as np

from pabm.arrays import Floats, Ints
from pabm.domains.spec import Domain
from pabm.sampler.kernels import Rules, Scratch, spread
from pabm.sampler.mechanism import Mechanism, Population


def spreading_transitions(domain: Domain) -> list[int]:
    """The transitions that spread by contact. Their order numbers the channels of pressure."""
    return [index for index, transition in enumerate(domain.transitions) if transition.spread_by]


def spreader_states(domain: Domain) -> list[int]:
    return [domain.state_names.index(t.spread_by) for t in domain.transitions if t.spread_by]


def compile_rules(population: Population, mechanism: Mechanism, groups: Ints) -> Rules:
    domain = population.domain
    contact = spreading_transitions(domain)
    channel = np.full(len(domain.transitions), -1, np.int64)
    channel[contact] = np.arange(len(contact))
    risk_row, risk = _risk_table(population.risks, len(domain.transitions), population.size)
    return Rules(
        exit_start=np.r_[0, np.cumsum(np.bincount(domain.sources, minlength=len(domain.states)))],
        exits=np.argsort(domain.sources, kind="stable"),
        target=np.array(domain.targets, np.uint8),
        stays=np.array(mechanism.stays, np.float64, order="C"),
        channel=channel,
        spreader=np.array(spreader_states(domain), np.uint8),
        layer_rates=np.array(mechanism.exposure[contact, :-2], np.float32, order="C"),
        mixing=np.array(mechanism.exposure[contact, -2], np.float64),
        spreading_days=mechanism.spreading_days,
        risk_row=risk_row,
        risk=risk,
        group=groups.astype(np.uint16),
        keep=np.zeros((0, len(mechanism.layers)), np.float32),
    )


def with_own_factors(rules: Rules, agents: Ints, factors: Floats) -> Rules:
    """The risks of `agents` times factors [len(agents), transitions], as their EntityAgents judged."""
    risk = np.ones((len(rules.risk_row), len(rules.group)), np.float32)
    risk[rules.risk_row >= 0] = rules.risk
    risk[:, agents] *= factors.T
    return rules._replace(risk_row=np.arange(len(risk)), risk=risk)


def new_scratch(rules: Rules) -> Scratch:
    channels, size = len(rules.spreader), len(rules.group)
    return Scratch(np.zeros((channels, size), np.float32), np.zeros(channels), np.zeros(size, np.float32))


def route_units(population: Population, rules: Rules, states: Ints, entered: Ints, day: int) -> Floats:
    """[routes, channels, agents] how much of each route of exposure reaches each agent on `day`."""
    layers, scratch = len(population.network.layers), new_scratch(rules)
    units = np.ones((layers + 2, *scratch.pressure.shape), np.float32)
    # With no layers, one pass is still needed to count the spreaders.
    for layer in range(max(layers, 1)):
        alone = np.zeros_like(rules.layer_rates)
        alone[:, layer : layer + 1] = 1
        spread(
            rules._replace(layer_rates=alone), population.network.neighbours, states, entered, day, scratch
        )
        units[layer] = scratch.pressure
    units[layers] = scratch.spreading[:, None] / population.size
    return units


def _risk_table(risks: dict[int, Floats], transitions: int, size: int) -> tuple[Ints, Floats]:
    rows = np.full(transitions, -1, np.int64)
    rows[list(risks)] = np.arange(len(risks))
    return rows, np.array(list(risks.values()), np.float32).reshape(len(risks), size)
