"""Which days are warm-up, which are origins, and where the run goes free."""

from dataclasses import dataclass

from pabm.data.dataset import Dataset
from pabm.domains.ledger import LOOKBACK
from pabm.errors import InputError
from pabm.limits import MAX_DAYS, require_at_most, require_memory
from pabm.settings.model import Settings
from pabm.simulation.records import Phase

_USUAL_REPLICATES = 200
_FEWEST_REPLICATES = 8
_AGENTS_OVER_ALL_REPLICATES = 5_000_000
_DAYS_WITHOUT_DATA = 90


@dataclass(frozen=True)
class Schedule:
    days: int
    origins: tuple[int, ...]
    """Days at whose end the agents are reset to the evidence. After the last, the run is free."""
    replicates: int
    notes: tuple[str, ...]

    @property
    def free_from(self) -> int:
        return self.origins[-1]

    def phase_of(self, day: int) -> Phase:
        return "warm-up" if day <= self.origins[0] else "free" if day > self.free_from else "forecast"

    def origin_before(self, day: int) -> int:
        """The last day of evidence behind `day`, which in warm-up is the day before."""
        return max((origin for origin in self.origins if origin < day), default=max(day - 1, 0))


def plan(dataset: Dataset, settings: Settings) -> Schedule:
    horizon = dataset.domain.horizon
    free_from, notes = _free_from(dataset, settings)
    days = settings.days or (dataset.days + horizon if dataset.days else _DAYS_WITHOUT_DATA)
    require_at_most("days", days, MAX_DAYS, "Lower `days`, or import a shorter stretch.")
    rolling = () if settings.latest_only else range(LOOKBACK - 1, free_from, horizon)
    if dataset.days and free_from < LOOKBACK - 1:
        notes.append(
            f"The forecast rests on {free_from + 1} days of evidence, short of the usual {LOOKBACK}."
        )

    affordable = max(_AGENTS_OVER_ALL_REPLICATES // dataset.size, _FEWEST_REPLICATES)
    replicates = settings.replicates or min(_USUAL_REPLICATES, affordable)
    if settings.replicates is None and replicates < _USUAL_REPLICATES:
        notes.append(
            f"With {dataset.size:,} agents the run uses {replicates} replicates instead of "
            f"{_USUAL_REPLICATES}; set `replicates` for more."
        )
    channels = sum(transition.spread_by is not None for transition in dataset.domain.transitions)
    width = len(dataset.domain.states) + len(dataset.domain.transitions) + 1
    needed = (
        replicates * ((3 + 5 * channels) * dataset.size + 8 * width * days)
        + 600 * dataset.size
        + 60 * len(dataset.network)
    )
    require_memory(needed, "Lower `replicates`, `days` or the number of agents.")
    return Schedule(days, (*rolling, free_from), replicates, tuple(notes))


def _free_from(dataset: Dataset, settings: Settings) -> tuple[int, list[str]]:
    day, notes = dataset.last_observed_day, []
    if settings.free_from is not None:
        if settings.free_from < dataset.info.start:
            raise InputError(
                f"free_from {settings.free_from} is before the dataset's first day, {dataset.info.start}."
            )
        day = min(day, dataset.day_of(settings.free_from))
    if settings.interventions:
        first = min(intervention.start for intervention in settings.interventions)
        eve = max(dataset.day_of(first.fromordinal(max(first.toordinal() - 1, 1))), 0)
        if eve < day:
            day = eve
            notes.append(
                f"The run is free from {first}, when its first intervention starts: a reset would erase it."
            )
    return day, notes
