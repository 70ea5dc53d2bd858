"""Plays recorded days of replicate 0 again, to see the probabilities that the sampler used."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from pabm.arrays import Floats, Ints
from pabm.errors import InputError
from pabm.evidence.fit import Fit
from pabm.evidence.observer import Observer
from pabm.progress import Progress
from pabm.sampler.kernels import Rules
from pabm.simulation.records import Snapshot
from pabm.simulation.run import Run

if TYPE_CHECKING:
    from pabm.simulation.window import Window

_TINY = 2.0**-10
"""A multiplier under which no agent's exits are capped. A power of two, so dividing by it is exact."""


def evidence_day(snapshot: Snapshot) -> int:
    """The last day of evidence behind the states that a snapshot shows."""
    return snapshot.day if snapshot.phase == "warm-up" else snapshot.origin


@dataclass(frozen=True, eq=False)
class Morning:
    """Replicate 0 just before a day's draw. Tables are [agents, transitions]."""

    day: int
    states: Ints
    entered: Ints
    untouched: Floats
    """Base probabilities with every layer whole, and with the EntityAgents' factors."""
    thinned: Floats
    """The same under the day's thinning of layers."""
    group: Ints  # [agents]
    multipliers: Floats  # [groups, transitions] fused, times the day's scaling of hazards
    probabilities: Floats


class Replay:
    """It goes on from the last day asked for where it can, and never changes the run."""

    def __init__(self, run: Run) -> None:
        self._run = run
        self.observer = Observer(run.dataset, run.settings)
        self._window: Window | None = None
        self._morning: Morning | None = None
        self._day = -1

    def morning(self, day: int, progress: Progress) -> Morning:
        """For a day after warm-up."""
        if self._morning is not None and self._morning.day == day:
            return self._morning
        origin, window = self._run.snapshots[day].origin, self._window
        if window is None or window.fit.day != origin or self._day >= day:
            window = self._open(day, progress)
            self._window, self._day = window, origin
        while self._day < day:
            progress.check()
            self._day += 1
            window.before_draw = self._keep_morning if self._day == day else None
            window.step(self._day, self._run.snapshots[self._day])
        assert self._morning is not None
        return self._morning

    def fit_behind(self, day: int, progress: Progress) -> Fit:
        """The evidence at a day's origin, under the mechanism that was recorded there."""
        run, record = self._run, self._run.origin_of(day)
        assert record is not None
        fit = self.observer.fit(record.day, run.clustering_on(day).labels, progress)
        if fit.mechanism.layers != record.mechanism.layers or len(record.nowcast) not in (0, fit.ledger.lag):
            raise InputError("The run's records do not fit its dataset. Run the dataset again.")
        fit.mechanism = record.mechanism
        return fit

    def _keep_morning(self, rules: Rules, day: int, multipliers: Floats) -> None:
        assert self._window is not None
        replicates = self._window.replicates
        states, entered = replicates.states[0].copy(), replicates.entered[0].copy()

        def base(under: Rules) -> Floats:
            tiny = np.full_like(multipliers[0], _TINY)
            return (replicates.probabilities(under, day, 0, tiny, states, entered) / _TINY).astype(np.float32)

        untouched = base(rules._replace(keep=rules.keep[:0]))
        thinned = base(rules) if len(rules.keep) else untouched
        chances = replicates.probabilities(rules, day, 0, multipliers[0], states, entered)
        self._morning = Morning(
            day, states, entered, untouched, thinned, rules.group, multipliers[0], chances
        )

    def _open(self, day: int, progress: Progress) -> "Window":
        # The window brings in torch, which takes seconds to load.
        from pabm.simulation.window import Window

        run, record = self._run, self._run.origin_of(day)
        assert record is not None
        alone = replace(run, settings=run.settings.model_copy(update={"replicates": 1}))
        window = Window(alone, self.fit_behind(day, progress), run.clustering_on(day).labels)
        window.reset(record.nowcast)
        return window
