"""The days from one origin to the next: Algorithm 1."""

from dataclasses import dataclass
from datetime import timedelta

import numpy as np

from pabm.anchor.result import Clustering
from pabm.arrays import Floats, Ints
from pabm.domains.context import ClusterContext
from pabm.evidence.fit import Fit
from pabm.fusion.records import Hazards
from pabm.progress import Progress
from pabm.sampler.replicates import Replicates, Survey
from pabm.sampler.rules import compile_rules, spreading_transitions, with_own_factors
from pabm.sampler.shocks import Shocks
from pabm.settings.scenario import Event
from pabm.simulation.contexts import Contexts
from pabm.simulation.first_exits import FirstExits
from pabm.simulation.forecasting import Forecaster
from pabm.simulation.interventions import Interventions, Measures
from pabm.simulation.pathways import Pathways
from pabm.simulation.records import Cause, Changes, Snapshot
from pabm.simulation.run import Run
from pabm.symbolic.records import Exchange, Reasoner
from pabm.symbolic.rules import RuleReasoner
from pabm.symbolic.team import consult


@dataclass(frozen=True, eq=False)
class Decision:
    """All that the pathways say about a day. It is recorded, so a day can be played again without them."""

    hazards: Hazards
    exchanges: tuple[Exchange, ...] = ()
    adjusted_agents: Ints | None = None
    adjustments: Floats | None = None


class Window:
    """The agents as reset to one origin's evidence, and the days that follow from there."""

    def __init__(
        self,
        run: Run,
        fit: Fit,
        clustering: Clustering,
        pathways: Pathways,
        reasoner: Reasoner,
        progress: Progress,
    ) -> None:
        self.fit, self.pathways, self._progress = fit, pathways, progress
        self._run, self._labels, self._reasoner, self._settings = (
            run,
            clustering.labels,
            reasoner,
            run.settings,
        )
        self._domain = fit.domain
        self._rules = compile_rules(fit.population, fit.mechanism, clustering.labels)
        self._interventions = Interventions(
            run.settings.interventions, fit.population, self._rules, run.settings.seed
        )
        self._contexts = Contexts(
            fit.domain,
            fit.ledger,
            fit.memory,
            fit.mechanism.stays,
            list(zip(clustering.names, clustering.descriptions, strict=True)),
            run.dates[: fit.day + 1].date,
            fit.view.info.place,
        )
        self._shown = run.states_on(fit.day)
        self._start = fit.states(self._shown)
        self.replicates = self._replicate(*(row[None].copy() for row in self._start))
        self._cluster_counts = [snapshot.cluster_counts for snapshot in run.snapshots[: fit.day + 1][-7:]]
        self._nowcast_log: tuple[Exchange, ...] = ()
        self.first_exits: FirstExits | None = None

    def predict_tomorrow(self) -> Decision:
        """In warm-up: both pathways speak, so that they earn a track record, but no agent is drawn."""
        day = self.fit.day + 1
        measures = self._interventions.on(self._run.dates[day].date())
        return self._decide(day, measures, self.replicates.survey(measures.rules, day), with_entities=False)

    def reset(self, nowcast: tuple[Hazards, ...] | None) -> tuple[Hazards, ...]:
        """Make all replicates, each with its own nowcast. Returns its hazards, which may be given back."""
        fit, count = self.fit, self._run.schedule.replicates
        self._shocks = Shocks(self._settings.seed, fit.day, count, len(self._domain.transitions))
        self.forecaster = Forecaster(fit, self._settings.seed)
        if nowcast is None:
            nowcast = self._ask_about_unseen_days()
        else:
            for hazards in nowcast:
                self.pathways.record(hazards)
        states, entered = (np.tile(row, (count, 1)) for row in self._start)
        if nowcast:
            sizes = np.bincount(self._labels)[:, None] / len(self._labels)
            drawn = [
                (hazards.fused * self._shocks.factors(hazards.spread) * sizes).sum(axis=1)
                for hazards in nowcast
            ]
            fit.nowcast(states, entered, np.stack(drawn, axis=1))
        self.replicates = self._replicate(states, entered)
        return nowcast

    def step(self, day: int, recorded: Snapshot | None = None) -> Snapshot:
        """One turn of Algorithm 1. With `recorded`, that day's hazards are used again and nobody is asked."""
        replicates, today = self.replicates, self._run.dates[day]
        changes = [self._changes_since_shown(Cause.RESET)] if day == self.fit.day + 1 else []
        if self._interventions.move_agents(replicates, day, today.date(), self._run.dates[day - 1].date()):
            changes.append(self._changes_since_shown(Cause.INTERVENTION))

        measures = self._interventions.on(today.date())
        rules = measures.rules
        if recorded is not None and recorded.hazards is not None:
            survey = replicates.survey(rules, day)
            decision = Decision(
                recorded.hazards, recorded.exchanges, recorded.adjusted_agents, recorded.adjustments
            )
        else:
            survey = (replicates.survey_unthinned if len(rules.keep) else replicates.survey)(rules, day)
            decision = self._decide(day, measures, survey, with_entities=True)
        if decision.adjusted_agents is not None and decision.adjustments is not None:
            rules = with_own_factors(rules, decision.adjusted_agents, decision.adjustments)
        if len(rules.keep) or rules is not measures.rules:
            survey = replicates.survey(rules, day)
        self.pathways.record(decision.hazards)

        self._shocks.advance(day)
        drawn = decision.hazards.fused * self._shocks.factors(decision.hazards.spread * self.fit.shock_scales)
        multipliers = np.ascontiguousarray(drawn[:, measures.cluster_of] * measures.factors)
        if self.first_exits is not None:
            self.first_exits.add(rules, day, multipliers)
        outcome = replicates.step(rules, day, survey, multipliers)

        sampled = self._changes_since_shown(Cause.SAMPLED)
        self._cluster_counts.append(self._after(sampled, measures.by_cluster(survey.census)))
        return Snapshot(
            day=day,
            date=today.date(),
            phase=self._run.schedule.phase_of(day),
            origin=self.fit.day,
            counts=replicates.counts.astype(np.int32),
            flows=outcome.flows.astype(np.int32),
            cluster_counts=self._cluster_counts[-1],
            changes=Changes.joined([*changes, sampled]),
            observed=self.fit.observed_counts(self._run.dataset, day),
            people_per_agent=self.fit.people_per_agent,
            series=self.forecaster.add(today, replicates, outcome),
            reproduction=self._reproduction(outcome.expected_flows, outcome.spreading),
            **vars(decision),
        )

    def _decide(self, day: int, measures: Measures, survey: Survey, with_entities: bool) -> Decision:
        contexts, base = self._contexts_on(day, self.pathways.lead, measures, survey)
        symbolic = consult(self._reasoner, contexts, self._settings.symbolic, self._progress)
        decision = Decision(
            self.pathways.fuse(base, symbolic, contexts[0]), self._nowcast_log + symbolic.exchanges
        )
        self._nowcast_log = ()
        if (
            with_entities
            and self._settings.symbolic.alpha > 0
            and not isinstance(self._reasoner, RuleReasoner)
        ):
            return self._with_entity_agents(decision, contexts, day)
        return decision

    def _with_entity_agents(self, decision: Decision, contexts: list[ClusterContext], day: int) -> Decision:
        from pabm.symbolic.entities import adjust_agents

        states, entered = self.replicates.states[0], self.replicates.entered[0]
        chances = self.replicates.probabilities(self._rules, day, 0, decision.hazards.fused, states, entered)
        agents = (self.fit.population.agents, self._labels, states, day - 1 - entered, chances)
        rows, factors, log = adjust_agents(
            self._reasoner, contexts, *agents, self._settings.symbolic.alpha, self._progress
        )
        return Decision(decision.hazards, (*decision.exchanges, *log), rows, factors)

    def _ask_about_unseen_days(self) -> tuple[Hazards, ...]:
        """One symbolic answer, for the middle of the reporting lag, meets the net's for each of its days."""
        lag, day = self.fit.ledger.lag, self.fit.day + 1
        if not lag:
            return ()
        measures = self._interventions.on(self._run.dates[day - 1].date())
        survey = self.replicates.survey(measures.rules, day)
        middle = (lag + 1) // 2
        contexts, base = self._contexts_on(day, middle, measures, survey, days_back=lag + 1 - middle)
        symbolic = consult(
            self._reasoner, contexts, self._settings.symbolic, self._progress, self.fit.kit.reproduces
        )
        self._nowcast_log, nowcast = symbolic.exchanges, []
        for _ in range(lag):
            nowcast.append(self.pathways.fuse(base, symbolic, contexts[0]))
            self.pathways.record(nowcast[-1])
        return tuple(nowcast)

    def _contexts_on(
        self, day: int, lead: int, measures: Measures, survey: Survey, days_back: int = 0
    ) -> tuple[list[ClusterContext], Floats]:
        counts, sums = measures.by_cluster(survey.census).astype(np.int64), measures.by_cluster(survey.sums)
        base = sums / np.maximum(counts[:, self._domain.sources], 1)
        today, week_ago = self._run.dates[day].date(), self._cluster_counts[-7:][0]
        spread = self._reproduction((sums * self._contexts.levels).sum(axis=0)[None], survey.spreading[None])
        reproduction = None if spread is None or np.isnan(spread[0]) else float(spread[0])
        timing = today - timedelta(days_back)
        return self._contexts.on(
            day, today, lead, self._known_events(day), counts, week_ago, base, reproduction, timing
        ), base

    def _known_events(self, day: int) -> list[Event]:
        """The data's events as of the origin. A free run also meets its scenario's, as they are announced."""
        run = self._run
        scenario = run.settings.events + (run.dataset.events if not run.dataset.days else ())
        heard_by = run.dates[day if self.fit.day == run.schedule.free_from else self.fit.day].date()
        return list(
            dict.fromkeys([*self.fit.view.events, *(e for e in scenario if e.known_from <= heard_by)])
        )

    def _reproduction(self, flows: Floats, spreading: Floats) -> Floats | None:
        """[replicates] R_t from flows [replicates, transitions] and spreaders [replicates, channels]."""
        domain, name = self._domain, self.fit.kit.reproduces
        if name is None:
            return None
        transition = domain.transition_names.index(name)
        spreaders = spreading[:, spreading_transitions(domain).index(transition)]
        days = self.fit.mechanism.spreading_time(domain, str(domain.transitions[transition].spread_by))
        return np.where(spreaders > 0, flows[:, transition] * days / np.maximum(spreaders, 1), np.nan)

    def _replicate(self, states: Ints, entered: Ints) -> Replicates:
        fit, settings = self.fit, self._settings
        return Replicates(
            fit.population,
            fit.mechanism,
            states,
            entered,
            settings.seed,
            settings.threads,
            fit.expected_shares,
        )

    def _changes_since_shown(self, cause: Cause) -> Changes:
        changes = Changes.between(self._shown, self.replicates.states[0], cause)
        self._shown[changes.agent] = changes.target
        return changes

    def _after(self, changes: Changes, counts: Floats) -> Ints:
        cells = self._labels[changes.agent].astype(np.int64) * counts.shape[1]
        net = np.bincount(cells + changes.target, minlength=counts.size) - np.bincount(
            cells + changes.source, minlength=counts.size
        )
        return (counts + net.reshape(counts.shape)).astype(np.int32)
