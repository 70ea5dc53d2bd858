"""Contact layers of several shapes, each built in time proportional to its edges."""

from collections.abc import Mapping
from typing import TypeAlias

import numpy as np

from pabm.arrays import Ints
from pabm.data.network import Network
from pabm.data.synthesis.portfolios import Portfolios
from pabm.domains.population import LayerShape

_Pairs: TypeAlias = tuple[Ints, Ints]

_MEAN_GROUP = 16
_DISTRICT = 2_000
"""Groups draw their members from this many agents who live near each other."""
_REACH = 30
_FAR_SHARE = 0.15
_PEER_BLOCK = 256


def synthesise_network(
    shapes: Mapping[str, LayerShape],
    size: int,
    portfolios: Portfolios | None,
    random: np.random.Generator,
    shuffle: bool,
) -> Network:
    """Agents in nearby rows live near each other, unless `shuffle` is set."""
    network = Network.empty(size)
    places = random.permutation(size) if shuffle else np.arange(size)
    for name, shape in shapes.items():
        if portfolios is not None and shape.kind == "holdings":
            ends = _within(portfolios.stocks[:, 0], shape.degree, random)
        elif portfolios is not None and shape.kind == "returns":
            ends = _correlated(portfolios, shape.degree)
        else:
            first, second = _BUILDERS[shape.kind](size, shape.degree, random)
            ends = places[first], places[second]
        source, target = _distinct(*ends, size)
        weight = random.gamma(8, 1 / 8, len(source)).round(2).clip(0.1).astype(np.float32)
        network = network.joined(
            Network(size, (name,), source, target, weight, np.zeros(len(source), np.uint8))
        )
    return network


def _cliques(size: int, degree: float, random: np.random.Generator) -> _Pairs:
    # With 1 + Poisson(m) members, a member has m (m + 2) / (m + 1) others on average.
    others = (degree - 2 + np.hypot(degree, 2)) / 2
    members = 1 + random.poisson(others, size)
    group = _fill_groups(members, size)
    firsts = [np.flatnonzero(group[step:] == group[:-step]) for step in range(1, members.max() + 1)]
    return np.concatenate(firsts), np.concatenate([first + step + 1 for step, first in enumerate(firsts)])


def _groups(size: int, degree: float, random: np.random.Generator) -> _Pairs:
    members = 4 + random.geometric(1 / (_MEAN_GROUP - 4), size)
    group = np.empty(size, np.int64)
    group[np.argsort(np.arange(size) // _DISTRICT + random.random(size))] = _fill_groups(members, size)
    return _within(group, degree, random)


def _nearby(size: int, degree: float, random: np.random.Generator) -> _Pairs:
    source = np.repeat(np.arange(size), random.poisson(random.gamma(1.5, degree / 3, size)))
    step = random.geometric(1 / _REACH, len(source)) * random.choice([-1, 1], len(source))
    far = random.random(len(source)) < _FAR_SHARE
    return source, np.where(far, random.integers(size, size=len(source)), (source + step) % size)


def _hubs(size: int, degree: float, random: np.random.Generator) -> _Pairs:
    source = np.repeat(np.arange(size), random.poisson(degree / 2, size))
    rank = (size * random.random(len(source)) ** 2.5).astype(np.int64)
    return source, random.permutation(size)[rank]


_BUILDERS = {"cliques": _cliques, "groups": _groups, "nearby": _nearby, "hubs": _hubs}


def _fill_groups(members: Ints, size: int) -> Ints:
    """[size] the group of each place, when groups of these sizes are filled in turn."""
    needed = int(np.searchsorted(members.cumsum(), size)) + 1
    return np.repeat(np.arange(needed), members[:needed])[:size]


def _within(group: Ints, degree: float, random: np.random.Generator) -> _Pairs:
    """Random ties between members of the same group."""
    order, members = np.argsort(group, kind="stable"), np.bincount(group)
    source = np.repeat(np.arange(len(group)), random.poisson(degree / 2, len(group)))
    start = (members.cumsum() - members)[group[source]]
    return source, order[start + random.integers(members[group[source]])]


def _correlated(portfolios: Portfolios, degree: float) -> _Pairs:
    """Each trader with those whose returns follow its own most closely, among a block of peers."""
    size = len(portfolios.stocks)
    sources, targets = [], []
    for block in np.array_split(np.arange(size), -(-size // _PEER_BLOCK)):
        directions = portfolios.directions(block)
        distance = 1 - directions @ directions.T + 3 * np.eye(len(block))
        # Many choices are mutual, so each trader makes more than half of its ties.
        chosen = min(round(0.75 * degree), len(block) - 1)
        sources.append(np.repeat(block, chosen))
        targets.append(block[np.argpartition(distance, chosen, axis=1)[:, :chosen]].ravel())
    return np.concatenate(sources), np.concatenate(targets)


def _distinct(first: Ints, second: Ints, size: int) -> _Pairs:
    """Sorted pairs without loops or repeats."""
    keys = np.sort(np.minimum(first, second).astype(np.int64) * size + np.maximum(first, second))
    low, high = np.divmod(keys[np.diff(keys, prepend=-1) > 0], size)
    return low[low != high].astype(np.int32), high[low != high].astype(np.int32)
