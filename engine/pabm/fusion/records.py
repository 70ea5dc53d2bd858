"""What goes into fusion, what comes out, and how past predictions fared."""

from dataclasses import dataclass

import numpy as np

from pabm.arrays import Floats, Ints


@dataclass(frozen=True, eq=False)
class Hazards:
    """A day's hazards as multipliers of the base rate, before interventions: [clusters, transitions]."""

    base: Floats
    """The mean base probability of replicate 0's agents at risk; zero where there are none."""
    symbolic: Floats
    neural: Floats
    symbolic_weight: Floats
    spread: Floats
    """Scale of the log of the fused multiplier, disagreement included."""
    clues: Floats
    """[clusters, transitions, `CLUES`] what the confidence network read."""

    @property
    def fused(self) -> Floats:
        """Equation 1, whose two confidences enter only through `symbolic_weight`."""
        fused: Floats = self.symbolic_weight * self.symbolic + (1 - self.symbolic_weight) * self.neural
        return fused

    @property
    def entropy(self) -> Floats:
        """Predictive entropy of the log multiplier in nats, were it normal."""
        entropy: Floats = np.log(self.spread * np.sqrt(2 * np.pi * np.e))
        return entropy


CLUES = (
    "symbolic_uncertainty",
    "neural_uncertainty",
    "symbolic_error",
    "neural_error",
    "overall_error_gap",
    "track_length",
    "disagreement",
    "event_novelty",
    "lead",
)


@dataclass(frozen=True, eq=False)
class Trials:
    """Predictions that were made before their outcomes were known, with those outcomes. All [trials]."""

    day: Ints
    cluster: Ints
    transition: Ints
    symbolic: Floats
    neural: Floats
    events: Floats
    expected: Floats
    noise: Floats
    clues: Floats  # [trials, CLUES]

    @classmethod
    def joined(cls, parts: "list[Trials]") -> "Trials":
        whole, real = np.zeros(0, np.int64), np.zeros(0)
        empty = cls(whole, whole, whole, real, real, real, real, real, np.zeros((0, len(CLUES))))
        return cls(
            **{name: np.concatenate([vars(part)[name] for part in [empty, *parts]]) for name in vars(empty)}
        )

    def __len__(self) -> int:
        return len(self.day)
