"""Both pathways and their fusion, as fitted at one origin."""

import numpy as np

from pabm.arrays import Floats
from pabm.domains.context import ClusterContext
from pabm.domains.ledger import Ledger
from pabm.domains.spec import Domain
from pabm.fusion.confidence import Fusion, pretrained_confidence
from pabm.fusion.records import Hazards, Trials
from pabm.fusion.track_record import TrackRecord
from pabm.learning import stored_weights
from pabm.neural.features import LEADS
from pabm.neural.pathway import NeuralPathway
from pabm.progress import Progress
from pabm.settings.model import Settings
from pabm.symbolic.events import novelty
from pabm.symbolic.team import SymbolicEstimate


class Pathways:
    """Takes the days after the ledger in order. A day's lead is its number among them, from 1."""

    def __init__(
        self,
        domain: Domain,
        ledger: Ledger,
        weights: str,
        graph: Floats,
        trials: Trials,
        day: int,
        settings: Settings,
    ) -> None:
        self._domain, self._ledger, self._trials = domain, ledger, trials
        self._neural = NeuralPathway(domain, weights, graph, settings)
        record = TrackRecord.of(trials, day, len(graph), len(domain.transitions))
        self._fusion = Fusion(pretrained_confidence(weights), record, settings.fusion)
        self._past: list[Hazards] = []
        self._read_up_to = 0
        self._multipliers, self._uncertainty = self._neural.predict(ledger)

    @property
    def lead(self) -> int:
        """That of the next day to be fused."""
        return len(self._past) + 1

    def fit(self, progress: Progress) -> None:
        self._neural.fit(self._ledger, progress)
        self._fusion.learn(self._trials)
        self._multipliers, self._uncertainty = self._neural.predict(self._ledger)

    def fuse(self, base: Floats, symbolic: SymbolicEstimate, context: ClusterContext) -> Hazards:
        estimate = (symbolic.multipliers, symbolic.uncertainty)
        return self._fusion.fuse(
            base, estimate, self._neural_estimate(), novelty(self._domain, context.events), self.lead
        )

    def record(self, hazards: Hazards) -> None:
        """Close a day. Once a horizon, the net reads the simulated days as it would observed ones."""
        self._past.append(hazards)
        unread = self._past[self._read_up_to :]
        if len(unread) >= self._domain.horizon + self._ledger.lag:
            self._read(unread[: self._domain.horizon])

    def weights(self) -> bytes:
        return stored_weights(self._neural.net, self._fusion.net)

    def _neural_estimate(self) -> tuple[Floats, Floats]:
        # Simulated days are no evidence, so the uncertainty stays that of the origin.
        multipliers = self._multipliers[min(self.lead - self._read_up_to, LEADS) - 1]
        return multipliers, self._uncertainty[min(self.lead, LEADS) - 1]

    def _read(self, days: list[Hazards]) -> None:
        """Only ratios to the base rate go in, so the net cannot learn an intervention away."""
        ledger = self._ledger
        ratios = np.array([hazards.fused for hazards in days])
        if ledger.events.shape[1] == 1:
            ratios = ratios.mean(axis=1, keepdims=True)
        known = ledger.expected.any(axis=(1, 2))
        usual = ledger.expected[known][-7:].mean(axis=0) if known.any() else np.full(ratios.shape[1:], 100.0)
        self._ledger = ledger.extended(ratios, usual)
        self._multipliers, _ = self._neural.predict(self._ledger)
        self._read_up_to += len(days)
