"""One origin's evidence as agents with states, whichever kind it is, and the way back to its series."""

from copy import copy
from dataclasses import dataclass, replace

import numpy as np

from pabm.arrays import Floats, Ints
from pabm.data.dataset import Dataset, StateHistory
from pabm.data.network import Network
from pabm.data.synthesis import synthesise_population
from pabm.domains.series import carried_forward
from pabm.domains.stays import survival
from pabm.evaluation.metrics import Outcomes
from pabm.evaluation.panel import Panel, outcomes_after
from pabm.evaluation.targets import STAND_INS
from pabm.evidence.fit import Fit
from pabm.evidence.observer import Observer
from pabm.progress import Progress
from pabm.sampler.mechanism import Population
from pabm.settings.model import Settings

_BUSIEST_SHARE = 0.01
"""Of the stand-ins, reported a day at the height of an outbreak, so that the susceptible do not run short."""


@dataclass(frozen=True, eq=False)
class Evidence:
    panel: Panel
    fit: Fit | None = None
    """The measurement model, where the agents' states are not observed."""


def evidence_at(view: Dataset, settings: Settings) -> Evidence:
    """From a view that ends on the origin."""
    if view.info.evidence == "histories":
        population = Population(view.domain, view.agents, view.network)
        return Evidence(Panel.of(view, population, view.histories or _history([], 0)))
    if view.info.evidence == "reports":
        agents = view.agents.iloc[:STAND_INS]
        view = replace(view, agents=agents, network=Network.empty(len(agents)), cases=None, links=None)
    elif view.size > STAND_INS:
        agents, network = synthesise_population(view.domain, STAND_INS, settings.seed)
        view = replace(view, agents=agents, network=network)
    fit = Observer(view, settings).fit(view.days - 1, np.zeros(view.size, np.int32), Progress())
    return Evidence(_from_reports(fit) if view.info.evidence == "reports" else _from_signal(fit), fit)


def outcomes_of(dataset: Dataset, evidence: Evidence) -> Outcomes | None:
    """What the panel's agents did next; None if a day of the horizon is unknown. Only for scoring."""
    panel, fit = evidence.panel, evidence.fit
    origin, states, histories = panel.view.days - 1, panel.states[-1], dataset.histories
    if fit is not None:
        days = range(origin + 1, origin + 1 + dataset.domain.horizon)
        shares = np.array([fit.observed_counts(dataset, day) for day in days]) / dataset.size
        if not np.isfinite(shares).all():
            return None
        histories = _history([states, *_following(fit, shares, origin + 1, states)], origin)
    return outcomes_after(dataset.domain, states, histories or _history([], 0), origin)


def _from_signal(fit: Fit) -> Panel:
    """The measurement model's shares of each recent day, with as few agents moved as possible."""
    shares = fit.ledger.shares[-fit.view.days :]
    first = fit.view.days - len(shares)
    histories = _history(_following(fit, shares, first, None), first)
    return Panel.of(fit.view, fit.population, histories, np.isfinite(fit.ledger.series))


def _following(fit: Fit, shares: Floats, first: int, states: Ints | None) -> list[Ints]:
    """[agents] a day, from shares [days, states], as a run's resets would move them."""
    other_day, evenings = copy(fit), []
    for day, expected in enumerate(shares, first):
        other_day.day, other_day.expected_shares = day, expected
        states, _ = other_day.states(states)
        evenings.append(states)
    return evenings


def _from_reports(fit: Fit) -> Panel:
    """An outbreak shifted by the reporting lag: an agent is exposed on the day that its case is reported.

    It then stays exposed and infected for the disease's periods, and rejoins the susceptible.
    """
    view, domain, rng = fit.view, fit.domain, np.random.default_rng([fit.settings.seed, fit.day])
    series = fit.ledger.series[-view.days :]
    cases, first = carried_forward(series), view.days - len(series)
    scale = max(cases.max() / (_BUSIEST_SHARE * view.size), 1.0)
    agents = np.arange(round(cases.sum() / scale))
    day = first + np.searchsorted(np.cumsum(cases) / scale, agents + 0.5).clip(max=len(cases) - 1)
    start = domain.transition_names.index(str(fit.kit.reproduces))
    state, entries = domain.targets[start], []
    for _ in domain.states:
        entries.append(np.c_[day, agents % view.size, np.full(len(agents), state)])
        exits = domain.exits(domain.state_names[state])
        if state == domain.sources[start] or not exits:
            break
        staying = survival(fit.mechanism.stays[exits].sum(axis=0))
        # The recovered come back at once, since they stand for a far larger public.
        rejoining = domain.targets[exits[0]] == domain.sources[start]
        day = day + (1 if rejoining else np.searchsorted(-staying, -rng.random(len(agents))))
        state = domain.targets[exits[0]]
    rows = np.concatenate(entries).astype(np.int32)
    rows = rows[np.argsort(rows[:, 0], kind="stable")]
    histories = StateHistory(rows[:, 0], rows[:, 1], rows[:, 2].astype(np.uint8))
    return Panel.of(view, fit.population, histories.between(None, fit.day), np.isfinite(series), scale)


def _history(evenings: list[Ints], first: int) -> StateHistory:
    states = np.array(evenings, np.uint8, ndmin=2)
    day, agent = np.nonzero(np.diff(states.astype(int), axis=0, prepend=-1))
    return StateHistory((first + day).astype(np.int32), agent.astype(np.int32), states[day, agent])
