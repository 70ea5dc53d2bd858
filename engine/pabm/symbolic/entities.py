"""EntityAgents: a share α of the agents get one light call each, which adjusts their own risk."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy.special import entr

from pabm.arrays import Floats, Ints
from pabm.domains.context import ClusterContext, Reading
from pabm.progress import Progress
from pabm.symbolic.records import MULTIPLIER_BOUND, Answer, Exchange, Question, Reasoner

_BATCH = 256
_MOST_ATTRIBUTES = 24


def most_ambiguous(probabilities: Floats, alpha: float) -> Ints:
    """Rows of the share `alpha` whose next state has the most entropy, highest first.

    `probabilities` is [agents, transitions]. An agent that cannot move is never chosen.
    """
    leaving = probabilities.sum(axis=1)
    entropy = entr(probabilities).sum(axis=1) + entr(np.clip(1 - leaving, 0, 1))
    rows = np.argsort(-entropy, kind="stable")[: round(alpha * len(entropy))]
    return np.compress(leaving[rows] > 0, rows)


def adjust_agents(
    reasoner: Reasoner,
    contexts: Sequence[ClusterContext],
    agents: pd.DataFrame,
    labels: Ints,
    states: Ints,
    days_in_state: Ints,
    probabilities: Floats,
    alpha: float,
    progress: Progress,
) -> tuple[Ints, Floats, list[Exchange]]:
    """The rows that were asked, their factors [rows, transitions], and the exchanges.

    `labels`, `states` and `days_in_state` are [agents], and `probabilities` is [agents, transitions].
    Only the numeric columns of `agents` are shown: text is where names and addresses would be.
    """
    domain = contexts[0].domain
    by_cluster = {context.cluster: context for context in contexts}
    own_exits = np.asarray(domain.sources) == states[:, None]
    probabilities = np.where(own_exits, probabilities, 0)
    rows = most_ambiguous(probabilities, alpha)
    numbers = agents.drop(columns="agent", errors="ignore").select_dtypes("number").iloc[:, :_MOST_ATTRIBUTES]

    exchanges: list[Exchange] = []
    for start in range(0, len(rows), _BATCH):
        batch = rows[start : start + _BATCH]
        profiles = numbers.iloc[batch].astype(float).to_numpy()
        questions = [
            _question(
                by_cluster[int(labels[row])],
                int(row),
                {
                    str(name): float(value)
                    for name, value in zip(numbers, profile, strict=True)
                    if np.isfinite(value)
                },
                domain.state_names[states[row]],
                int(days_in_state[row]),
                probabilities[row],
            )
            for row, profile in zip(batch, profiles, strict=True)
        ]
        answers = reasoner.answer(questions, progress)
        exchanges += [
            _exchange(question, answer) for question, answer in zip(questions, answers, strict=True)
        ]
        if all(answer.status == "fallback" for answer in answers):
            break  # A cap or an outage: the rest keep their risk, without a million more lines in the log.

    factors = np.array(
        [[each.answer.multipliers.get(name, 1.0) for name in domain.transition_names] for each in exchanges]
    ).reshape(len(exchanges), len(domain.transitions))
    factors = np.clip(np.nan_to_num(factors, nan=1.0), 1 / MULTIPLIER_BOUND, MULTIPLIER_BOUND)
    return rows[: len(exchanges)], factors, exchanges


def _question(
    context: ClusterContext, row: int, profile: Reading, state: str, days_in_state: int, chances: Floats
) -> Question:
    names = context.domain.transition_names
    exits = {names[index]: float(chances[index]) for index in context.domain.exits(state)}
    tools: dict[str, Reading] = {
        "cluster": {"name": context.name, "date": context.date.isoformat(), "place": context.place},
        "agent": {"state": state, "days_in_state": days_in_state},
        "profile": profile,
        "chance_today": exits,
    }
    if acting := [timed.event for timed in context.events if timed.activity > 0.05][-3:]:
        tools["news"] = {
            f"event_{number}": event.text or event.kind for number, event in enumerate(acting, 1)
        }
    return Question("entity", context, tools, state, tuple(exits), agent=row)


def _exchange(question: Question, answer: Answer) -> Exchange:
    context = question.context
    return Exchange(
        context.day,
        context.date,
        context.cluster,
        question.role,
        question.state,
        question.agent,
        question.transitions,
        question.tools,
        question.summary,
        answer,
    )
