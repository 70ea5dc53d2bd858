"""The confidence network, and Equation 1."""

import numpy as np
import torch
from torch import Tensor, nn

from pabm.arrays import Floats, Ints
from pabm.fusion.records import CLUES, Hazards, Trials
from pabm.fusion.track_record import TrackRecord
from pabm.learning import nudge, on_threads, pretrained, seeded, surprise
from pabm.settings.engine import FusionSettings

_WIDTH = 24
_STEPS, _RATE = 5, 0.05
_PULL_TO_EVEN = 0.15
"""Where the evidence hardly tells the pathways apart, their plain average is the safest forecast."""
_FIXED_WEIGHTS = {"average": 0.5, "symbolic": 1.0, "neural": 0.0}
_CLUE = {name: index for index, name in enumerate(CLUES)}


class ConfidenceNet(nn.Module):
    """Corrects the log of c_sym / c_neu, and the log of the fused spread. Untrained, it changes neither."""

    def __init__(self) -> None:
        super().__init__()
        self.layers = nn.Sequential(
            nn.Linear(len(CLUES), _WIDTH), nn.Tanh(), nn.Linear(_WIDTH, _WIDTH), nn.Tanh()
        )
        self.leaning, self.widening = nn.Linear(_WIDTH, 1), nn.Linear(_WIDTH, 1)
        for parameter in (*self.leaning.parameters(), *self.widening.parameters()):
            nn.init.zeros_(parameter)

    def forward(self, clues: Tensor, mode: str = "learned") -> tuple[Tensor, Tensor]:
        """The symbolic weight and the fused spread, from clues [..., CLUES]."""
        hidden = self.layers(clues)
        leaning, widening = (
            head(hidden)[..., 0] * (mode == "learned") for head in (self.leaning, self.widening)
        )
        # Confidence starts as the inverse of recent error.
        log_odds = clues[..., _CLUE["neural_error"]] - clues[..., _CLUE["symbolic_error"]]
        weight = torch.sigmoid(log_odds + leaning)
        if mode in _FIXED_WEIGHTS:
            weight = torch.full_like(weight, _FIXED_WEIGHTS[mode])
        symbolic, neural = (
            clues[..., _CLUE[f"{name}_uncertainty"]].exp() ** 2 for name in ("symbolic", "neural")
        )
        variance = weight * symbolic + (1 - weight) * neural
        variance = variance + weight * (1 - weight) * clues[..., _CLUE["disagreement"]] ** 2
        return weight, variance.sqrt() * widening.clamp(-1.5, 1.5).exp()

    def loss(self, trials: Trials, rows: slice | Ints = slice(None)) -> Tensor:
        names = ("clues", "symbolic", "neural", "events", "expected", "noise")
        clues, symbolic, neural, *outcome = (
            torch.tensor(vars(trials)[name][rows], dtype=torch.float32) for name in names
        )
        weight, spread = self(clues)
        missed = surprise(equation_1(weight, symbolic, neural).log(), spread, *outcome)
        return torch.mean(missed + _PULL_TO_EVEN * (weight - 0.5).square())


def equation_1(symbolic_weight: Tensor, symbolic: Tensor, neural: Tensor) -> Tensor:
    """(c_sym λ_sym + c_neu λ_neu) / (c_sym + c_neu), where the weight is c_sym / (c_sym + c_neu)."""
    return symbolic_weight * symbolic + (1 - symbolic_weight) * neural


class Fusion:
    """Weighs the pathways from one origin to the next."""

    def __init__(self, net: ConfidenceNet, record: TrackRecord, settings: FusionSettings) -> None:
        self.net, self._record, self._mode = net, record, settings.mode

    def learn(self, trials: Trials) -> None:
        """Only the weight is tuned. Four weeks of trials made the spread worse on real series."""
        if self._mode == "learned" and len(trials):
            with on_threads():
                for _ in range(_STEPS):
                    nudge(list(self.net.leaning.parameters()), self.net.loss(trials), _RATE)

    def fuse(
        self,
        base: Floats,
        symbolic: tuple[Floats, Floats],
        neural: tuple[Floats, Floats],
        novelty: Floats,
        lead: int,
    ) -> Hazards:
        """Each pathway gives its multipliers and their uncertainty, all [clusters, transitions]."""
        record, clues = self._record, np.empty((*base.shape, len(CLUES)), np.float32)
        for name, clue in {
            "symbolic_uncertainty": np.log(symbolic[1]),
            "neural_uncertainty": np.log(neural[1]),
            "symbolic_error": np.log(record.symbolic_error) + 3,
            "neural_error": np.log(record.neural_error) + 3,
            "overall_error_gap": record.overall_gap,
            "track_length": np.log1p(record.length) / 3,
            "disagreement": np.abs(np.log(symbolic[0] / neural[0])),
            "event_novelty": 2 * novelty,
            "lead": np.log(min(lead, 14)) / 2,
        }.items():
            clues[..., _CLUE[name]] = clue
        with on_threads(), torch.no_grad():
            weight, spread = (
                output.double().numpy() for output in self.net(torch.from_numpy(clues), self._mode)
            )
        return Hazards(base, symbolic[0], np.array(neural[0]), weight, spread, clues)


def pretrained_confidence(weights: str) -> ConfidenceNet:
    with seeded(0):
        net = ConfidenceNet()
    net.load_state_dict(pretrained(weights, "confidence"))
    return net
