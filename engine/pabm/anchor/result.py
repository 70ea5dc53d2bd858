"""What clustering hands to the rest of the engine."""

from dataclasses import dataclass

from pabm.arrays import Floats, Ints


@dataclass(frozen=True, eq=False)
class Clustering:
    labels: Ints
    """[agents] uint8: each agent's cluster, from 0. No cluster is empty."""
    anchors: Ints
    """[clusters] the agent that is most typical of each."""
    embeddings: Floats
    """[clusters, 16] float32: mean-pooled GraphSAGE embeddings, for the neural pathway."""
    names: tuple[str, ...]
    descriptions: tuple[str, ...]
    """A sentence per cluster, from its motifs."""

    @property
    def count(self) -> int:
        return len(self.anchors)
