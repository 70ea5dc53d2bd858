"""The engine's only way to the data: one `as_of` view at a time."""

from pabm.arrays import Ints
from pabm.data.dataset import Dataset
from pabm.evidence.cases import Placement
from pabm.evidence.fit import Fit
from pabm.evidence.histories import HistoryFit
from pabm.evidence.reports import ReportFit
from pabm.evidence.signal import SignalFit
from pabm.evidence.tally import Tally
from pabm.evidence.unobserved import PriorFit
from pabm.progress import Progress
from pabm.sampler.mechanism import Population
from pabm.settings.model import Settings


class Observer:
    """What it keeps between calls only saves work: a fit depends on its day and labels alone."""

    def __init__(self, dataset: Dataset, settings: Settings) -> None:
        self._dataset, self._settings = dataset, settings
        first = dataset.as_of(0)
        self._placement = Placement(first, settings.seed)
        self._usual = Population(dataset.domain, dataset.agents, first.network)
        self._latest = (-1, self._usual)
        self._tallies: dict[int, Tally] = {}
        self._tallied: tuple[Population, Ints] | None = None

    def view(self, day: int) -> Dataset:
        return self._dataset.as_of(day)

    def population(self, day: int) -> Population:
        """The same object for as long as nothing about the agents or their edges is news."""
        if self._latest[0] != day:
            view = self.view(day)
            if len(view.network) != len(self._usual.network):
                self._usual = Population(view.domain, view.agents, view.network)
            reported = view.info.evidence == "reports"
            self._latest = (day, self._placement.population(view, self._usual) if reported else self._usual)
        return self._latest[1]

    def fit(self, day: int, labels: Ints, progress: Progress) -> Fit:
        known = (self.view(day), day, self.population(day), self._settings)
        match self._dataset.info.evidence:
            case "histories":
                if (
                    self._tallied is None
                    or self._tallied[0] is not known[2]
                    or self._tallied[1] is not labels
                ):
                    self._tallies, self._tallied = {}, (known[2], labels)
                return HistoryFit(*known, labels, self._tallies, progress)
            case "reports":
                return ReportFit(*known, self._placement)
            case "signal":
                return SignalFit(*known)
            case "none":
                return PriorFit(*known)
