"""The days from one origin to the next: Algorithm 1, with a snapshot of each day."""

import numpy as np

from pabm.arrays import Floats, Ints
from pabm.evidence.fit import Fit
from pabm.evidence.observed import observed_counts
from pabm.sampler.mechanism import Population
from pabm.simulation.campaigns import size_notes, with_scenario_events
from pabm.simulation.deliberation import Decision, Deliberation
from pabm.simulation.forecasting import ForecastCollector
from pabm.simulation.records import Cause, Changes, Snapshot
from pabm.simulation.rollout import Rollout, Stage
from pabm.simulation.run import Run
from pabm.simulation.undisturbed import Undisturbed


def stage_of(run: Run, population: Population, origin: int, replicates: int | None = None) -> Stage:
    schedule, settings, labels = run.schedule, run.settings, run.clustering_on(origin + 1).labels
    count = replicates or schedule.replicates
    draws = (schedule.resolution, settings.seed, count, settings.threads)
    return Stage(population, labels, run.dates, *draws, places=tuple(run.dataset.place_ids))


class Window:
    """Without a `deliberation`, it can only play recorded days again."""

    def __init__(self, run: Run, fit: Fit, stage: Stage, deliberation: Deliberation | None = None) -> None:
        self._run, self._deliberation, self._labels = run, deliberation, stage.labels
        self.rollout = Rollout(with_scenario_events(run, fit), stage, run.settings.interventions)
        self.collector = ForecastCollector(
            self.rollout,
            run.schedule.horizon,
            run.dataset.last_observed_day,
            fit.day == run.schedule.free_from,
        )
        self._shown = run.states_on(fit.day)
        for sentence in size_notes(self.rollout.fit, run):
            run.note(sentence)
        self._undisturbed = Undisturbed.beside(self.rollout, run)

    def step(self, day: int, recorded: Snapshot | None = None) -> Snapshot:
        """With `recorded`, that day's hazards are used again and nobody is asked."""
        run, rollout, fit = self._run, self.rollout, self.rollout.fit
        if day == fit.first_day > fit.day + 1:
            self._shown = run.states_on(day - 1)
        changes = [self._changes(Cause.RESET)] if day in (fit.day + 1, fit.first_day) else []
        rollout.begin(day)
        if run.settings.interventions:
            changes.append(self._changes(Cause.INTERVENTION))
        decision = self._decide(day, recorded)
        flows = rollout.step(decision.hazards, decision.own_factors)
        sampled, counts = self._changes(Cause.SAMPLED), rollout.in_agents(rollout.totals.sum(axis=1))
        events, twin = run.known_events(fit.day, day), self._undisturbed
        forced = twin.forced_lean(day, decision.hazards, decision.own_factors, events) if twin else 0.0
        series = self.collector.add(day, counts, flows, forced, events)
        snapshot = Snapshot(
            day=day,
            date=run.dates[day].date(),
            phase=run.schedule.phase_of(day),
            origin=fit.day,
            counts=self._stored(counts),
            flows=self._stored(flows.made.sum(axis=1) / fit.people_per_agent),
            cluster_counts=self._by_cluster(sampled),
            changes=Changes.joined([*changes, sampled]),
            observed=observed_counts(run.dataset, run.settings, fit, day),
            people_per_agent=fit.people_per_agent,
            series=series,
            reproduction=rollout.reproduction(flows.expected.sum(axis=(1, 2)), flows.spreading.sum(axis=1)),
            outcomes={name: places.sum(axis=1) for name, places in rollout.outcomes.today.items()},
            price=self.collector.price,
            surveys=self.collector.surveys,
            **vars(decision),
        )
        if self._deliberation is not None:
            self._deliberation.remember(snapshot)
        return snapshot

    def _decide(self, day: int, recorded: Snapshot | None) -> Decision:
        situation = self._deliberation.situation(self.rollout, day) if self._deliberation else None
        if recorded is not None and recorded.hazards is not None:
            return Decision(
                recorded.hazards, recorded.exchanges, recorded.adjusted_agents, recorded.adjustments
            )
        assert self._deliberation is not None and situation is not None
        return self._deliberation.decide(situation, self.rollout)

    def _stored(self, agents: Floats) -> Floats:
        """Whole agents take half the room."""
        return agents if self.rollout.stage.resolution == "counts" else np.rint(agents).astype(np.int32)

    def _by_cluster(self, sampled: Changes) -> Ints:
        """The morning's census and the day's changes, which is quicker than counting again."""
        agents = self.rollout.agents
        census = agents.by_cluster(agents.survey).census
        clusters, states = census.shape
        cells = (self._labels.take(sampled.agent).astype(np.int32) * states + sampled.source) * states
        moves = np.bincount(cells + sampled.target, minlength=census.size * states).reshape(
            clusters, states, -1
        )
        return np.asarray(census + moves.sum(axis=1) - moves.sum(axis=2), np.int32)

    def _changes(self, cause: Cause) -> Changes:
        agents, sources = self.rollout.agents.replicates.changes_from(self._shown)
        return Changes(agents, sources, self._shown[agents], np.full(len(agents), cause, np.uint8))
