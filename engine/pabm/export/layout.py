"""Where each agent is drawn: a disc per cluster, evenly filled, with contacts near each other."""

import math
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from pabm.arrays import Floats, Ints
from pabm.data.network import Network
from pabm.progress import Progress

_GOLDEN_ANGLE = math.pi * (3 - math.sqrt(5))
_GAP = 0.2
"""Between discs, as a share of the radius that all agents would fill together."""
_EDGE_VISITS = 4_000_000
_MOST_ROUNDS = 60


@dataclass(frozen=True, eq=False)
class Layout:
    """In units of the distance between adjacent agents, about the origin, with y upwards."""

    positions: Floats  # [agents, 2] float32
    centres: Floats  # [clusters, 2]
    radii: Floats  # [clusters]


def lay_out(network: Network, labels: Ints | None = None, progress: Progress | None = None) -> Layout:
    """The same for the same input. Without `labels` ([agents] clusters) all agents share one disc.

    Each round moves agents towards their contacts in the same disc, then spreads them evenly again.
    """
    progress = progress or Progress()
    labels = np.zeros(network.size, np.uint8) if labels is None else labels
    groups = [np.flatnonzero(labels == cluster) for cluster in range(int(labels.max()) + 1)]
    seats = [_Seats(len(members)) for members in groups]
    pull = _mean_of_contacts(network.select(labels[network.source] == labels[network.target]))
    positions = np.random.default_rng(0).random((network.size, 2), np.float32)
    rounds = int(np.clip(_EDGE_VISITS // (len(network) + 10 * network.size), 1, _MOST_ROUNDS))
    for done in range(rounds):
        for _ in range(4):
            progress.report("Laying out the graph", done / rounds)
            positions = pull @ positions
        for members, disc in zip(groups, seats, strict=True):
            progress.check()
            positions[members] = disc.nearest(positions[members])
    radii = np.sqrt([(len(members) + 1) / math.pi for members in groups])
    centres = _rows_of_discs(radii, _GAP * math.sqrt(network.size / math.pi) + 1)
    return Layout(positions + centres[labels].astype(np.float32), centres, radii)


class _Seats:
    """Evenly spaced places in a disc, as the seeds of a sunflower."""

    def __init__(self, count: int) -> None:
        number = np.arange(count)
        radius, angle = np.sqrt((number + 0.5) / math.pi), number * _GOLDEN_ANGLE
        places = np.column_stack([radius * np.cos(angle), radius * np.sin(angle)]).astype(np.float32)
        self._places = places[_reading_order(places)]

    def nearest(self, wishes: Floats) -> Floats:
        """[agents, 2] a place each, in the same order from top to bottom and left to right as `wishes`."""
        placed = np.empty_like(wishes)
        placed[_reading_order(wishes)] = self._places
        return placed


def _reading_order(points: Floats) -> Ints:
    """Cut the points into strips of equal count by y, and sort each by x."""
    order = np.argsort(points[:, 1], kind="stable")
    for strip in np.array_split(order, max(math.isqrt(len(points)), 1)):
        strip[:] = strip[np.argsort(points[strip, 0], kind="stable")]
    return order


def _mean_of_contacts(network: Network) -> sparse.csr_array:
    """[agents, agents] rows that average over an agent and its contacts."""
    ties = network.adjacency() + sparse.eye_array(network.size, dtype=np.float32, format="csr")
    ties.data /= np.repeat(ties.sum(axis=1), np.diff(ties.indptr))
    return ties


def _rows_of_discs(radii: Floats, gap: float) -> Floats:
    """[clusters, 2] centres, in centred rows from the top left."""
    centres, top = np.zeros((len(radii), 2)), 0.0
    for row in np.array_split(np.arange(len(radii)), round(math.sqrt(len(radii)))):
        widths = 2 * radii[row] + gap
        centres[row, 0] = np.cumsum(widths) - widths / 2 - widths.sum() / 2
        centres[row, 1] = top - widths.max() / 2
        top -= widths.max()
    centres[:, 1] -= top / 2
    return centres
