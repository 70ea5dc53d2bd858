"""The agents from one origin to the next: Algorithm 1."""

from collections.abc import Callable

import numpy as np

from pabm.arrays import Floats, Ints
from pabm.evidence.fit import Fit
from pabm.fusion.records import Hazards
from pabm.sampler.kernels import Rules
from pabm.sampler.replicates import Outcome, Replicates, Survey
from pabm.sampler.rules import compile_rules, with_own_factors
from pabm.sampler.shocks import Shocks
from pabm.simulation.deliberation import Decision, Deliberation
from pabm.simulation.forecasting import Forecaster
from pabm.simulation.interventions import Interventions, Measures
from pabm.simulation.records import Cause, Changes, Snapshot
from pabm.simulation.run import Run


class Window:
    """Without a `deliberation`, it can only play recorded days again."""

    def __init__(self, run: Run, fit: Fit, labels: Ints, deliberation: Deliberation | None = None) -> None:
        self.fit, self.deliberation = fit, deliberation
        self._run, self._labels, self._seed = run, labels, run.settings.seed
        self._rules = compile_rules(fit.population, fit.mechanism, labels)
        self._interventions = Interventions(
            run.settings.interventions, fit.population, self._rules, self._seed
        )
        self._shown = run.states_on(fit.day)
        self._start = fit.states(self._shown)
        self.replicates = self._replicate(*(row[None].copy() for row in self._start))
        self._last_week = [snapshot.cluster_counts for snapshot in run.snapshots[: fit.day + 1][-7:]]
        self.before_draw: Callable[[Rules, int, Floats], None] | None = None
        """Told each day's rules, number and multipliers [replicates, groups, transitions]."""

    def predict_tomorrow(self) -> Decision:
        """In warm-up: both pathways speak, so that they earn a track record, but no agent is drawn."""
        day = self.fit.day + 1
        return self._asked.decide(day, self.replicates.survey(self._rules, day), self._last_week[0])

    def reset(self, nowcast: tuple[Hazards, ...] | None) -> tuple[Hazards, ...]:
        """Make all replicates, each with its own nowcast. Returns its hazards, which may be given back."""
        fit, count = self.fit, self._run.schedule.replicates
        self._shocks = Shocks(self._seed, fit.day, count, len(fit.domain.transitions), fit.memory.skew)
        self.forecaster = Forecaster(fit, self._seed)
        for hazards in nowcast or ():
            self._record(hazards)
        if nowcast is None and fit.ledger.lag:
            nowcast = self._asked.nowcast(
                self.replicates.survey(self._rules, fit.day + 1), self._last_week[0]
            )
        states, entered = (np.tile(row, (count, 1)) for row in self._start)
        if nowcast:
            sizes = np.bincount(self._labels)[:, None] / len(self._labels)
            drawn = [(self._drawn(hazards) * sizes).sum(axis=1) for hazards in nowcast]
            fit.nowcast(states, entered, np.stack(drawn, axis=1))
        self.replicates = self._replicate(states, entered)
        return nowcast or ()

    def step(self, day: int, recorded: Snapshot | None = None) -> Snapshot:
        """One turn of Algorithm 1. With `recorded`, that day's hazards are used again and nobody is asked."""
        changes, measures = self._morning(day)
        rules, survey = measures.rules, self.replicates.survey(measures.rules, day)
        decision = self._decide(day, measures, survey, recorded)
        if decision.adjusted_agents is not None and decision.adjustments is not None:
            rules = with_own_factors(rules, decision.adjusted_agents, decision.adjustments)
            survey = self.replicates.survey(rules, day)

        self._shocks.advance(day)
        multipliers = np.ascontiguousarray(
            self._drawn(decision.hazards)[:, measures.cluster_of] * measures.factors
        )
        if self.before_draw is not None:
            self.before_draw(rules, day, multipliers)
        outcome = self.replicates.step(rules, day, survey, multipliers)
        return self._snapshot(day, decision, outcome, changes, measures.by_cluster(survey).census)

    def _morning(self, day: int) -> tuple[list[Changes], Measures]:
        """What the reset and the declared moves changed, and the interventions in force."""
        yesterday, today = self._run.dates[day - 1].date(), self._run.dates[day].date()
        changes = [self._changes_since_shown(Cause.RESET)] if day == self.fit.day + 1 else []
        if self._interventions.move_agents(self.replicates, day, today, yesterday):
            changes.append(self._changes_since_shown(Cause.INTERVENTION))
        return changes, self._interventions.on(today)

    def _decide(self, day: int, measures: Measures, survey: Survey, recorded: Snapshot | None) -> Decision:
        if recorded is not None and recorded.hazards is not None:
            decision = Decision(
                recorded.hazards, recorded.exchanges, recorded.adjusted_agents, recorded.adjustments
            )
        else:
            if len(measures.rules.keep):
                survey = self.replicates.survey_unthinned(measures.rules, day)
            decision = self._asked.decide(day, measures.by_cluster(survey), self._last_week[0])
            decision = self._asked.with_entity_agents(decision, self.replicates, self._rules)
        self._record(decision.hazards)
        return decision

    def _drawn(self, hazards: Hazards) -> Floats:
        """[replicates, clusters, transitions] each replicate's draw from the fused distribution."""
        drawn: Floats = hazards.fused * self._shocks.factors(hazards.spread * self.fit.shock_scales)
        return drawn

    def _snapshot(
        self, day: int, decision: Decision, outcome: Outcome, earlier: list[Changes], census: Ints
    ) -> Snapshot:
        fit, today, sampled = self.fit, self._run.dates[day], self._changes_since_shown(Cause.SAMPLED)
        cells = self._labels[sampled.agent].astype(np.int64) * census.shape[1]
        gained, lost = (
            np.bincount(cells + end, minlength=census.size) for end in (sampled.target, sampled.source)
        )
        by_cluster = (census + (gained - lost).reshape(census.shape)).astype(np.int32)
        self._last_week = [*self._last_week[-6:], by_cluster]
        return Snapshot(
            day=day,
            date=today.date(),
            phase=self._run.schedule.phase_of(day),
            origin=fit.day,
            counts=self.replicates.counts.astype(np.int32),
            flows=outcome.flows.astype(np.int32),
            cluster_counts=by_cluster,
            changes=Changes.joined([*earlier, sampled]),
            observed=fit.observed_counts(self._run.dataset, day),
            people_per_agent=fit.people_per_agent,
            series=self.forecaster.add(today, self.replicates, outcome),
            reproduction=fit.reproduction_of(outcome.expected_flows, outcome.spreading),
            **vars(decision),
        )

    @property
    def _asked(self) -> Deliberation:
        assert self.deliberation is not None
        return self.deliberation

    def _record(self, hazards: Hazards) -> None:
        if self.deliberation is not None:
            self.deliberation.pathways.record(hazards)

    def _replicate(self, states: Ints, entered: Ints) -> Replicates:
        fit, threads = self.fit, self._run.settings.threads
        return Replicates(
            fit.population, fit.mechanism, states, entered, self._seed, threads, fit.expected_shares
        )

    def _changes_since_shown(self, cause: Cause) -> Changes:
        changes = Changes.between(self._shown, self.replicates.states[0], cause)
        self._shown[changes.agent] = changes.target
        return changes
