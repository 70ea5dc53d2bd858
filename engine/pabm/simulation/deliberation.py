"""Lines 5 to 12 of Algorithm 1: cluster contexts, both pathways and fusion, for the days after one origin."""

from dataclasses import dataclass, replace
from datetime import timedelta

import numpy as np

from pabm.anchor.result import Clustering
from pabm.arrays import Floats, Ints
from pabm.domains.context import ClusterContext
from pabm.evidence.fit import Fit
from pabm.fusion.records import Hazards
from pabm.progress import Progress
from pabm.sampler.kernels import Rules
from pabm.sampler.replicates import Replicates, Survey
from pabm.settings.scenario import Event
from pabm.simulation.contexts import Contexts
from pabm.simulation.pathways import Pathways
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


class Deliberation:
    """Every `survey` that it takes is replicate 0's, by cluster and before interventions."""

    def __init__(
        self,
        run: Run,
        fit: Fit,
        clustering: Clustering,
        pathways: Pathways,
        reasoner: Reasoner,
        progress: Progress,
    ) -> None:
        self.pathways = pathways
        self._run, self._fit, self._labels = run, fit, clustering.labels
        self._reasoner, self._settings, self._progress = reasoner, run.settings.symbolic, progress
        clusters = list(zip(clustering.names, clustering.descriptions, strict=True))
        dates, place = run.dates[: fit.day + 1].date, fit.view.info.place
        self._contexts = Contexts(
            fit.domain, fit.ledger, fit.memory, fit.mechanism.stays, clusters, dates, place
        )
        self._today: list[ClusterContext] = []
        self._nowcast_log: tuple[Exchange, ...] = ()

    def decide(self, day: int, survey: Survey, week_ago: Ints) -> Decision:
        self._today, base = self._contexts_on(day, self.pathways.lead, survey, week_ago)
        symbolic = consult(self._reasoner, self._today, self._settings, self._progress)
        exchanges, self._nowcast_log = self._nowcast_log + symbolic.exchanges, ()
        return Decision(self.pathways.fuse(base, symbolic, self._today[0]), exchanges)

    def with_entity_agents(self, decision: Decision, replicates: Replicates, rules: Rules) -> Decision:
        """The day just decided, with the own risks of a share α of the agents adjusted."""
        if self._settings.alpha == 0 or isinstance(self._reasoner, RuleReasoner):
            return decision
        from pabm.symbolic.entities import adjust_agents

        day, states, entered = self._today[0].day, replicates.states[0], replicates.entered[0]
        chances = replicates.probabilities(rules, day, 0, decision.hazards.fused, states, entered)
        agents = (self._fit.population.agents, self._labels, states, day - 1 - entered, chances)
        rows, factors, log = adjust_agents(
            self._reasoner, self._today, *agents, self._settings.alpha, self._progress
        )
        return replace(
            decision, exchanges=(*decision.exchanges, *log), adjusted_agents=rows, adjustments=factors
        )

    def nowcast(self, survey: Survey, week_ago: Ints) -> tuple[Hazards, ...]:
        """The days of the reporting lag. One symbolic answer, for its middle, meets the net's for each."""
        lag = self._fit.ledger.lag
        middle, nowcast = (lag + 1) // 2, []
        contexts, base = self._contexts_on(
            self._fit.day + 1, middle, survey, week_ago, days_back=lag + 1 - middle
        )
        symbolic = consult(self._reasoner, contexts, self._settings, self._progress, self._fit.kit.reproduces)
        self._nowcast_log = symbolic.exchanges
        for _ in range(lag):
            nowcast.append(self.pathways.fuse(base, symbolic, contexts[0]))
            self.pathways.record(nowcast[-1])
        return tuple(nowcast)

    def _contexts_on(
        self, day: int, lead: int, survey: Survey, week_ago: Ints, days_back: int = 0
    ) -> tuple[list[ClusterContext], Floats]:
        """The contexts, and the base rates [clusters, transitions]."""
        base = survey.sums / np.maximum(survey.census[:, self._fit.domain.sources], 1)
        at_recent_level = (survey.sums * self._contexts.levels).sum(axis=0)
        spread = self._fit.reproduction_of(at_recent_level[None], survey.spreading[None])
        reproduction = None if spread is None or np.isnan(spread[0]) else float(spread[0])
        today, events = self._run.dates[day].date(), self._known_events(day)
        timing = today - timedelta(days_back)
        contexts = self._contexts.on(
            day, today, lead, events, survey.census, week_ago, base, reproduction, timing
        )
        return contexts, base

    def _known_events(self, day: int) -> list[Event]:
        """The data's events as of the origin. A free run also meets its scenario's, as they are announced."""
        run, origin = self._run, self._fit.day
        scenario = run.settings.events + (run.dataset.events if not run.dataset.days else ())
        heard_by = run.dates[day if origin == run.schedule.free_from else origin].date()
        heard = (event for event in scenario if event.known_from <= heard_by)
        return list(dict.fromkeys([*self._fit.view.events, *heard]))
