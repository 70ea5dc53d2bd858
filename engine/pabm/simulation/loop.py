"""A run as a chain of forecasts: warm-up, then a window from each origin."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

import numpy as np

from pabm.anchor.pipeline import find_clusters, review_clusters
from pabm.anchor.result import Clustering
from pabm.arrays import Floats
from pabm.domains.ledger import LOOKBACK
from pabm.domains.probes import Judge
from pabm.evidence.fit import Fit
from pabm.evidence.observer import Observer
from pabm.fusion.records import Trials
from pabm.fusion.track_record import try_predictions
from pabm.progress import Progress
from pabm.sampler.mechanism import Population
from pabm.simulation.checks import check_interventions
from pabm.simulation.contexts import graph_features
from pabm.simulation.deliberation import Decision, Deliberation
from pabm.simulation.first_exits import FirstExits
from pabm.simulation.pathways import Pathways
from pabm.simulation.records import Cause, Changes, Origin, Snapshot
from pabm.simulation.run import Run
from pabm.simulation.window import Window
from pabm.symbolic.records import Exchange, Reasoner
from pabm.symbolic.rules import RuleReasoner


class DayLoop:
    """Extends a run from wherever it stands. All that a later day depends on is in the run's records."""

    def __init__(
        self, run: Run, reasoner: Reasoner, judge: Judge | None, progress: Progress, first_exits: bool = False
    ) -> None:
        self._run, self._reasoner, self._judge, self._first_exits = run, reasoner, judge, first_exits
        self._observer = Observer(run.dataset, run.settings)
        self._fits: dict[int, Fit] = {}
        self._graph: tuple[Population, Clustering, Floats] | None = None
        self._progress = progress

    def days(self) -> Iterator[Snapshot]:
        """Yields each day that the run lacks, having added it."""
        run, schedule = self._run, self._run.schedule
        self.cluster()
        for day in range(len(run.snapshots), min(schedule.origins[0] + 1, schedule.days)):
            with self._timed("fit"):
                run.snapshots.append(self._warm_up(day))
            yield run.snapshots[-1]
        for origin, end in zip(schedule.origins, (*schedule.origins[1:], schedule.days), strict=True):
            last = min(end, schedule.days - 1)
            if last >= len(run.snapshots):
                yield from self._window_days(origin, last)

    def cluster(self) -> None:
        run = self._run
        if not run.clusterings:
            with self._timed("cluster"):
                known = self._observer.population(0)
                arguments = (
                    known.domain,
                    known.agents,
                    known.network,
                    run.settings.anchor,
                    run.settings.seed,
                )
                run.clusterings.append((0, find_clusters(*arguments, self._progress, self._judge)))
        check_interventions(run.settings.interventions, run.dataset, run.clusterings[0][1].count)

    def _open_window(self, origin: int) -> Window:
        """The agents reset at `origin`, with both pathways refitted there."""
        run = self._run
        recorded = self._recorded_origin(origin)
        if recorded is None:
            with self._timed("cluster"):
                self._review_clusters(origin)
        with self._timed("fit"):
            number = run.schedule.origins.index(origin) + 1
            self._progress.report(f"Fitting window {number} of {len(run.schedule.origins)}", self._fraction())
            window, pathways, record = self._prepare(origin)
            pathways.fit(self._progress)
            nowcast = window.reset(recorded.nowcast if recorded and len(run.snapshots) > origin + 1 else None)
            run.weights = pathways.weights()
            self._keep(replace(record, nowcast=nowcast))
        return window

    def _warm_up(self, day: int) -> Snapshot:
        run = self._run
        self._progress.report(f"Warm-up, day {day + 1} of {run.schedule.origins[0] + 1}", self._fraction())
        decision: Decision | None = None
        if day > max(run.schedule.origins[0] - LOOKBACK, 0):
            window, _, record = self._prepare(day - 1)
            decision = window.predict_tomorrow()
            self._keep(record)
        fit, domain = self._fit(day), run.dataset.domain
        before = run.states_on(day - 1)
        states, _ = fit.states(before if day else None)
        clustering, width = run.clustering_on(day), len(domain.states)
        cells = clustering.labels.astype(np.int64) * width + states
        by_cluster = (
            np.bincount(cells, minlength=clustering.count * width).reshape(-1, width).astype(np.int32)
        )
        return Snapshot(
            day=day,
            date=run.dates[day].date(),
            phase="warm-up",
            origin=max(day - 1, 0),
            counts=by_cluster.sum(axis=0, keepdims=True, dtype=np.int32),
            flows=np.zeros((1, len(domain.transitions)), np.int32),
            cluster_counts=by_cluster,
            changes=Changes.between(before, states, Cause.RESET),
            observed=fit.observed_counts(run.dataset, day),
            people_per_agent=fit.people_per_agent,
            **(vars(decision) if decision else {}),
        )

    def _window_days(self, origin: int, last: int) -> Iterator[Snapshot]:
        run, window = self._run, self._open_window(origin)
        horizon_end = origin + run.dataset.domain.horizon
        exits = FirstExits(window.replicates) if self._first_exits else None
        window.before_draw = exits.add if exits else None
        for day in range(origin + 1, last + 1):
            recorded = run.snapshots[day] if day < len(run.snapshots) else None
            self._progress.report(f"Day {day + 1} of {run.schedule.days}", self._fraction())
            with self._timed("step"):
                snapshot = window.step(day, recorded)
                # A run that was told to stop early does not pay a language model for further days.
                cut_short = last == run.schedule.days - 1 and not isinstance(self._reasoner, RuleReasoner)
                if day == horizon_end or (day == last < horizon_end and not cut_short):
                    self._finish_forecast(window, exits, day, horizon_end)
            if recorded is None:
                run.snapshots.append(snapshot)
                yield snapshot

    def _finish_forecast(self, window: Window, exits: FirstExits | None, day: int, horizon_end: int) -> None:
        """An origin's forecast covers its whole horizon, even where the next origin comes sooner."""
        if not any(forecast.origin == window.fit.day for forecast in self._run.forecasts):
            unshown: list[Exchange] = []
            for later in range(day + 1, horizon_end + 1):
                self._progress.check()
                unshown += window.step(later).exchanges
            first_exits = np.array(exits.days) if exits else None
            self._run.forecasts.append(window.forecaster.forecast(tuple(unshown), first_exits))
        window.before_draw = None

    def _prepare(self, origin: int) -> tuple[Window, Pathways, Origin]:
        run, fit = self._run, self._fit(origin)
        recorded = self._recorded_origin(origin)
        trials = recorded.trials if recorded else self._try_predictions(origin)
        earlier = [record.trials for record in run.origins if origin - LOOKBACK < record.day < origin]
        clustering = run.clustering_on(origin + 1)
        if self._graph is None or self._graph[0] is not fit.population or self._graph[1] is not clustering:
            self._graph = (fit.population, clustering, graph_features(fit.population, clustering))
        track = Trials.joined([*earlier, trials])
        pathways = Pathways(
            fit.domain, fit.ledger, fit.memory.weights, self._graph[2], track, origin, run.settings
        )
        shares = dict(zip(fit.mechanism.routes, fit.exposure_shares.tolist(), strict=True))
        if fit.people_per_agent > 1:
            run.note("An agent stands for several people, as many as the counts require at each origin.")
        record = Origin(origin, fit.mechanism, shares, trials, reproduction=fit.reproduction())
        deliberation = Deliberation(run, fit, clustering, pathways, self._reasoner, self._progress)
        return Window(run, fit, clustering.labels, deliberation), pathways, record

    def _try_predictions(self, day: int) -> Trials:
        """What was predicted from the origin before `day`, against what has been observed since."""
        run = self._run
        before = run.origin_of(day) if day else None
        if before is None:
            return Trials.joined([])
        daily = [snapshot.hazards for snapshot in run.snapshots[before.day + 1 : day + 1] if snapshot.hazards]
        outcomes = self._fit(before.day).ledger_of(self._observer.view(day))
        return try_predictions([*before.nowcast, *daily][: len(daily)], outcomes, day)

    def _review_clusters(self, origin: int) -> None:
        run = self._run
        since, current = run.clusterings[-1]
        earlier, known = self._observer.population(since), self._observer.population(origin)
        if known.agents is not earlier.agents or len(known.network) != len(earlier.network):
            arguments = (known.domain, known.agents, known.network, run.settings.anchor, run.settings.seed)
            reviewed = review_clusters(current, *arguments, self._progress, self._judge)
            if reviewed is not current:
                run.clusterings.append((origin, reviewed))
                self._fits.pop(origin, None)
                run.note(
                    f"The clusters had degraded by {run.dates[origin]:%d %b %Y}, and were refined again."
                )

    def _fit(self, day: int) -> Fit:
        if day not in self._fits:
            latest = dict(sorted(self._fits.items())[-1:])
            self._fits = latest | {
                day: self._observer.fit(day, self._run.clustering_on(day + 1).labels, self._progress)
            }
        return self._fits[day]

    def _recorded_origin(self, day: int) -> Origin | None:
        return next((origin for origin in reversed(self._run.origins) if origin.day == day), None)

    def _keep(self, record: Origin) -> None:
        origins = self._run.origins
        if origins and origins[-1].day == record.day:
            origins[-1] = record
        elif self._recorded_origin(record.day) is None:
            origins.append(record)

    def _fraction(self) -> float:
        return len(self._run.snapshots) / self._run.schedule.days

    @contextmanager
    def _timed(self, stage: str) -> Iterator[None]:
        start = time.perf_counter()
        try:
            yield
        finally:
            self._run.timings[stage] += time.perf_counter() - start
