"""Made-up questions for a reasoner, and a stand-in for the rules."""

from dataclasses import replace
from datetime import date, timedelta

from pabm.domains.context import ClusterContext, TimedEvent, Track
from pabm.domains.epidemic import EPIDEMIC
from pabm.settings.scenario import Event
from pabm.symbolic.records import Answer, Exchange, Question

START = date(2031, 3, 2)
STAND_IN_MULTIPLIER = 1.23


class StandIn:
    def answer(self, questions, progress):
        return [
            Answer("By rule.", "rules", dict.fromkeys(each.transitions, STAND_IN_MULTIPLIER))
            for each in questions
        ]


def context(day=0, cluster=0, level=1.0, **changes):
    counts = {"S": 200, "E": 20, "I": 20, "R": 10, "D": 0}
    names = EPIDEMIC.transition_names
    made = ClusterContext(
        domain=EPIDEMIC,
        place="Freedonia",
        day=day,
        date=START + timedelta(day),
        lead=1,
        cluster=cluster,
        name=f"Group {cluster}",
        description="",
        size=250,
        counts=counts,
        other_counts=counts,
        week_ago_counts=counts,
        base_rates=dict.fromkeys(names, 0.05),
        mean_stays={"E": 5.0, "I": 6.0, "R": 365.0},
        tracks=dict.fromkeys(names, Track(level, 0.0, 0.2, 10.0, 0.9)),
        events=(),
        series=(1.0,) * 28,
        signals={},
        reproduction=1.5,
    )
    return replace(made, **changes)


def timed_event(text, day, starts_on):
    event = Event(start=START + timedelta(starts_on), kind="restriction", strength=0.8, text=text)
    return TimedEvent(event, starts_on - day, float(day >= starts_on), 0.0)


def question(day=0, cluster=0, state="S", **changes):
    asked = context(day, cluster, **changes)
    tools = {
        "snapshot": {"name": asked.name, "date": asked.date.isoformat(), "place": asked.place},
        "timeline": {f"event_{index}": each.event.text for index, each in enumerate(asked.events)},
    }
    if state is None:
        return Question("meta", asked, tools)
    return Question(
        "state", asked, tools, state, tuple(EPIDEMIC.transition_names[i] for i in EPIDEMIC.exits(state))
    )


def batch(size, day=0):
    return [question(day, cluster) for cluster in range(size)]


def exchange(asked, answer):
    when = asked.context
    fields = (asked.role, asked.state, asked.agent, asked.transitions, asked.tools, asked.summary)
    return Exchange(when.day, when.date, when.cluster, *fields, answer)
