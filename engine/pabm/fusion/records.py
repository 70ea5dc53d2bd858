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
    """Scale of the log of the fused multiplier. It is 0 where the mechanism runs alone."""
    features: Floats | None = None
    """[clusters, transitions, `FUSION_FEATURES`] what the confidence network read, if it was asked."""
    measures: Floats | None = None
    """[places, kinds of event] the strength that neither pathway holds yet. It acts after fusion."""

    @property
    def fused(self) -> Floats:
        """Equation 1, whose two confidences enter only through `symbolic_weight`."""
        fused: Floats = self.symbolic_weight * self.symbolic + (1 - self.symbolic_weight) * self.neural
        return fused

    @property
    def entropy(self) -> Floats:
        """Predictive entropy of the log multiplier in nats, were it normal."""
        entropy: Floats = np.log(np.maximum(self.spread, 1e-9) * np.sqrt(2 * np.pi * np.e))
        return entropy


FUSION_FEATURES = (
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
class PastPredictions:
    """Predictions that were made before their outcomes were known, with those outcomes. All [predictions]."""

    day: Ints
    cluster: Ints
    transition: Ints
    symbolic: Floats
    neural: Floats
    events: Floats
    expected: Floats
    noise: Floats
    features: Floats  # [predictions, FUSION_FEATURES]

    @classmethod
    def joined(cls, parts: "list[PastPredictions]") -> "PastPredictions":
        whole, real = np.zeros(0, np.int64), np.zeros(0)
        empty = cls(whole, whole, whole, real, real, real, real, real, np.zeros((0, len(FUSION_FEATURES))))
        return cls(
            **{name: np.concatenate([vars(part)[name] for part in [empty, *parts]]) for name in vars(empty)}
        )

    def __len__(self) -> int:
        return len(self.day)


@dataclass(frozen=True, eq=False)
class TrackRecord:
    """Each pathway's recent out-of-sample error."""

    symbolic_error: Floats  # [clusters, transitions] mean squared miss of the log
    neural_error: Floats
    length: Floats  # [clusters, transitions] the weight of evidence behind them
    overall_gap: float
    """Log of the neural error over the symbolic, across all transitions."""


@dataclass(frozen=True, eq=False)
class HazardOutlook:
    """A net's answer at an origin, and the confidence network as it was tuned there."""

    multipliers: Floats  # [leads, clusters, transitions]; later days keep the last
    uncertainty: Floats  # the same, of their logs
    record: TrackRecord
    confidence: dict[str, Floats]
    errors: Floats | None = None
    """[leads, ERROR_LEVELS] quantiles of the log interested share about its median, from the views net."""


@dataclass(frozen=True, eq=False)
class GrowthOutlook:
    """The growth net's answer at an origin, as the multipliers on exposure that bring it about."""

    multipliers: Floats  # [reach + 1, places] for each day ahead; the last is for all days past the reach
    infections: Floats  # [reach, places] the seen infections that they lead to
    neural_seen: Floats  # [places, MEMORY_DAYS] `Outbreak.seen` in the net's view
    symbolic_seen: Floats  # the same in the symbolic pathway's
    spread: Floats  # [MEMORY_DAYS + reach, places, 2] of log infections, oldest first: downwards, upwards
    delay: Floats  # [days from 0] from exposure to report
    symbolic_weight: float
    """By the two pathways' record, before any event."""

    @property
    def reach(self) -> int:
        return len(self.infections)
