"""Holds a file's records against its dataset and each other: the compiled kernels check no index."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from pabm.anchor.result import EMBEDDING_WIDTH, Clustering
from pabm.domains.stays import MEMORY_DAYS
from pabm.fusion.records import CLUES, Hazards
from pabm.simulation.checks import check_settings
from pabm.simulation.records import QUANTILES, Cause, Forecast, Origin, Snapshot
from pabm.simulation.run import Run
from pabm.symbolic.records import Exchange

_MOST_CLUSTERS = 256
_LARGEST = np.float64(1e30)


def check_run(run: Run) -> None:
    """Raises a `ValueError` that names the first record that does not fit."""
    check_settings(run.dataset, run.settings)
    _require(len(run.snapshots) <= run.schedule.days, "the number of days")
    days = max(len(run.snapshots), 1)
    since = [day for day, _ in run.clusterings]
    _require(since[:1] == [0] or not (since or run.snapshots), "the first clustering")
    _require(since == sorted(since) and all(day < days for day in since), "the days of the clusterings")
    for found in ([origin.day for origin in run.origins], [forecast.origin for forecast in run.forecasts]):
        _require(found == sorted(set(found)) and all(0 <= day < days for day in found), "the origins' days")
    domain, clusters = run.dataset.domain, len(run.clusterings[0][1].names) if since else 0
    sizes = _Sizes(run, run.dataset.size, len(domain.states), len(domain.transitions), clusters)
    for _, clustering in run.clusterings:
        sizes.check_clustering(clustering)
    for origin in run.origins:
        sizes.check_origin(origin)
    for day, snapshot in enumerate(run.snapshots):
        sizes.check_timing(day, snapshot)
        sizes.check_snapshot(snapshot)
    for forecast in run.forecasts:
        sizes.check_forecast(forecast)
    sizes.check_exchanges(run.probe_log)


def _require(holds: object, what: str) -> None:
    if not holds:
        raise ValueError(f"there is a fault in {what}")


def _fits(array: np.ndarray, shape: tuple[int | None, ...]) -> bool:
    return array.ndim == len(shape) and all(n in (None, m) for n, m in zip(shape, array.shape, strict=True))


def _indices(what: str, array: np.ndarray, limit: int, *shape: int | None) -> None:
    """Whole numbers from 0 up to, but not including, `limit`."""
    _require(array.dtype.kind in "iu" and array.dtype != np.uint64 and _fits(array, shape), what)
    _require(not array.size or (array.min() >= 0 and int(array.max()) < limit), what)


def _numbers(what: str, array: np.ndarray, *shape: int | None, low: float | None = 0) -> None:
    """At least `low`, and of a size that the networks' float32 can take. With None, even NaN will do."""
    _require(array.dtype.kind in "fi" and _fits(array, shape), what)
    _require(low is None or ((np.abs(array) < _LARGEST) & (array >= low)).all(), what)


@dataclass(frozen=True)
class _Sizes:
    run: Run
    agents: int
    states: int
    transitions: int
    clusters: int

    def check_clustering(self, clustering: Clustering) -> None:
        what, count, report = "the clusters", self.clusters, clustering.report
        _require(0 < count <= _MOST_CLUSTERS and clustering.labels.dtype == np.uint8, what)
        _require(len(clustering.names) == len(clustering.descriptions) == count, what)
        _indices(what, clustering.labels, count, self.agents)
        _indices(what, clustering.anchors, self.agents, count)
        _require(np.array_equal(clustering.labels[clustering.anchors], np.arange(count)), what)
        _numbers(what, clustering.embeddings, count, EMBEDDING_WIDTH, low=-np.inf)
        if clustering.agent_motifs is not None:
            _indices(what, clustering.agent_motifs, len(report.motifs) if report else 0, self.agents, None)
        if report is None:
            return
        _indices(what, np.array(report.shown, np.int64), self.agents, None)
        _require(all(np.shape(stage.points) == (len(report.shown), 2) for stage in report.stages), what)
        if report.motifs or report.motif_profiles:
            _numbers(what, np.array(report.motif_profiles), count, len(report.motifs), low=None)
        acts = (len(report.contexts), len(report.actions))
        _require(np.shape(report.context_profiles) in ((0,), (count, *acts)), what)
        _require(all(np.shape(p.actions) == acts and 0 <= p.cluster < count for p in report.probes), what)
        _require(all(0 <= n < count for j in report.judgments for n in (j.cluster, j.agent_cluster)), what)

    def check_timing(self, day: int, snapshot: Snapshot) -> None:
        run, what = self.run, f"the date or the origin of day {day}"
        _require(snapshot.day == day and snapshot.date == run.dates[day].date(), what)
        _require(snapshot.origin == run.schedule.origin_before(day), what)
        _require(snapshot.phase == run.schedule.phase_of(day), what)
        _require(snapshot.hazards is not None or snapshot.phase == "warm-up", what)
        _require(snapshot.hazards is None or run.origin_of(day) is not None, what)

    def check_snapshot(self, snapshot: Snapshot) -> None:
        what, changes = f"day {snapshot.day}", snapshot.changes
        replicates = 1 if snapshot.phase == "warm-up" else self.run.schedule.replicates
        _indices(f"the counts of {what}", snapshot.counts, self.agents + 1, replicates, self.states)
        _require((snapshot.counts.sum(axis=1) == self.agents).all(), f"the counts of {what}")
        _indices(what, snapshot.flows, self.agents + 1, replicates, self.transitions)
        _indices(what, snapshot.cluster_counts, self.agents + 1, self.clusters, self.states)
        _indices(f"the changes of {what}", changes.agent, self.agents, None)
        for column in (changes.source, changes.target):
            _indices(f"the changes of {what}", column, self.states, len(changes))
        _indices(f"the changes of {what}", changes.cause, len(Cause), len(changes))
        _numbers(what, snapshot.observed, self.states, low=None)
        _require(0 < snapshot.people_per_agent < np.inf, what)
        if snapshot.hazards is not None:
            self.check_hazards(f"the hazards of {what}", snapshot.hazards)
        if snapshot.series is not None:
            _numbers(what, snapshot.series, None, low=None)
            _require(len(snapshot.series) in (len(QUANTILES), self.states), what)
        if snapshot.reproduction is not None:
            _numbers(what, snapshot.reproduction, replicates, low=None)
        rows, factors = snapshot.adjusted_agents, snapshot.adjustments
        _require((rows is None) == (factors is None), what)
        if rows is not None and factors is not None:
            _indices(what, rows, self.agents, None)
            _numbers(what, factors, len(rows), self.transitions)
        self.check_exchanges(snapshot.exchanges)

    def check_hazards(self, what: str, hazards: Hazards) -> None:
        shape = (self.clusters, self.transitions)
        for table in (
            hazards.base,
            hazards.symbolic,
            hazards.neural,
            hazards.symbolic_weight,
            hazards.spread,
        ):
            _numbers(what, table, *shape)
        _require((hazards.symbolic_weight <= 1).all(), what)
        _numbers(what, hazards.clues, *shape, len(CLUES), low=-np.inf)

    def check_origin(self, origin: Origin) -> None:
        what, mechanism, trials = f"the fit of day {origin.day}", origin.mechanism, origin.trials
        _numbers(what, mechanism.stays, self.transitions, MEMORY_DAYS)
        _numbers(what, mechanism.exposure, self.transitions, len(mechanism.routes))
        _require(0 <= mechanism.spreading_days < 2**15, what)
        _require(origin.exposure_shares.keys() == set(mechanism.routes), what)
        _numbers(what, np.array(list(origin.exposure_shares.values())), None)
        _require(
            trials.day.dtype.kind == "i" and trials.day.ndim == 1 and (trials.day <= origin.day).all(), what
        )
        _indices(what, trials.cluster, self.clusters, len(trials))
        _indices(what, trials.transition, self.transitions, len(trials))
        for column in (trials.symbolic, trials.neural, trials.events, trials.expected, trials.noise):
            _numbers(what, column, len(trials), low=-np.inf)
        _numbers(what, trials.clues, len(trials), len(CLUES), low=-np.inf)
        _require(len(origin.nowcast) <= MEMORY_DAYS, what)
        for hazards in origin.nowcast:
            self.check_hazards(what, hazards)
        if origin.reproduction is not None:
            _numbers(what, origin.reproduction, None, 2, low=None)

    def check_forecast(self, forecast: Forecast) -> None:
        what, domain = f"the forecast from day {forecast.origin}", self.run.dataset.domain
        _require({f"count:{state}" for state in domain.state_names} <= forecast.quantiles.keys(), what)
        for targets, width in ((forecast.quantiles, len(QUANTILES)), (forecast.probabilities, self.states)):
            for days in targets.values():
                _numbers(what, days, None, width, low=None)
                _require(len(days) in (1, domain.horizon), what)
        if forecast.first_exits is not None:
            _numbers(what, forecast.first_exits, None, self.agents, self.transitions)
        self.check_exchanges(forecast.exchanges)

    def check_exchanges(self, exchanges: Iterable[Exchange]) -> None:
        for exchange in exchanges:
            known = -1 <= exchange.cluster < self.clusters and 0 <= (exchange.agent or 0) < self.agents
            _require(known and 0 <= exchange.day < len(self.run.dates), "the reasoning log")
