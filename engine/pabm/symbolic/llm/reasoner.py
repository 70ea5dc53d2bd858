"""The symbolic agents, played by a language model."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from datetime import date

from pabm.domains.spec import Domain
from pabm.errors import InputError
from pabm.progress import Progress
from pabm.settings.llm import LlmSettings
from pabm.symbolic.llm.answers import as_fallback, model_answer, with_call
from pabm.symbolic.llm.budget import Usage
from pabm.symbolic.llm.client import LlmClient, OnCap
from pabm.symbolic.llm.judge import LlmJudge
from pabm.symbolic.llm.messages import Reply
from pabm.symbolic.llm.native_tools import ask_with_tools
from pabm.symbolic.llm.reuse import Memory, situation_of
from pabm.symbolic.llm.schemas import request_for
from pabm.symbolic.prompts import check_template, render
from pabm.symbolic.records import Answer, Exchange, Question, Reasoner


class LlmReasoner:
    """Asks the model what it cannot reuse, and `fallback` whatever the model fails to answer."""

    def __init__(self, settings: LlmSettings, fallback: Reasoner, on_cap: OnCap | None = None) -> None:
        if not (settings.base_url and settings.model):
            raise InputError(
                "A language model needs a server and a model. Set llm.base_url (such as "
                "http://localhost:11434/v1) and llm.model, or use reasoner=rules."
            )
        for role, template in settings.templates.items():
            check_template(role, template)
        self.client = LlmClient(settings, on_cap)
        self.probe_log: list[Exchange] = []
        self._settings = settings
        self._fallback = fallback
        self._memory = Memory(settings.reuse)

    @property
    def usage(self) -> Usage:
        """Safe to read from any thread."""
        return self.client.budget.usage

    @property
    def notes(self) -> tuple[str, ...]:
        return self.client.notes

    def judge(self, domain: Domain, today: date = date.min) -> LlmJudge:
        """ANCHOR's judge. Its exchanges go to `probe_log`, dated `today`."""
        return LlmJudge(self.client, domain, today, self.probe_log)

    def remember(self, exchanges: Iterable[Exchange]) -> None:
        """Reuse answers as if these exchanges, in this order, had been all its own so far."""
        self._memory = Memory(self._settings.reuse)
        for exchange in exchanges:
            self._memory.restore(exchange)

    def close(self) -> None:
        self.client.close()

    def answer(self, questions: Sequence[Question], progress: Progress) -> list[Answer]:
        answers = [self._without_a_call(question, progress) for question in questions]
        open_rows = [row for row, answer in enumerate(answers) if answer is None]
        outcomes = self._ask([questions[row] for row in open_rows], progress)
        for row, (prompt, reply) in zip(open_rows, outcomes, strict=True):
            answers[row] = answer = with_call(self._read(questions[row], reply, progress), prompt, reply)
            self._memory.keep(questions[row], answer)
            self.client.budget.count_answer(answer.status)
        return [answer for answer in answers if answer is not None]

    def _without_a_call(self, question: Question, progress: Progress) -> Answer | None:
        if question.role == "entity":
            return None
        if question.state is not None and not question.context.counts.get(question.state):
            # Other replicates may have agents there, so the hazards still need a value.
            return self._by_rules(question, "Nobody is in this state", progress)
        reused = self._memory.recall(question)
        if reused is None and self._memory.grant_call(question):
            return None
        if reused := reused or self._memory.latest(question):
            self.client.budget.count_answer("reused")
        return reused or self._by_rules(question, "The cluster has had its calls for today", progress)

    def _by_rules(self, question: Question, reason: str, progress: Progress) -> Answer:
        answer = self._fallback.answer([question], progress)[0]
        return replace(answer, detail=f"{reason}, so the model was not asked.")

    def _ask(self, questions: Sequence[Question], progress: Progress) -> list[tuple[str, Reply]]:
        if self._settings.native_tools and all(question.role != "entity" for question in questions):
            return ask_with_tools(self.client, questions, progress)
        requests = [
            request_for(each, render(each, each.context.domain, self._settings)) for each in questions
        ]
        replies = self.client.ask(requests, progress)
        return [(request.prompt, reply) for request, reply in zip(requests, replies, strict=True)]

    def _read(self, question: Question, reply: Reply, progress: Progress) -> Answer:
        if reply.value is not None:
            answer = model_answer(reply, self.client.identity, question.transitions)
            return answer if question.role == "entity" else replace(answer, situation=situation_of(question))
        if question.role == "entity":
            unchanged = dict.fromkeys(question.transitions, 1.0)
            return as_fallback(Answer("The agent keeps its risk.", "rules", unchanged), reply)
        return as_fallback(self._fallback.answer([question], progress)[0], reply)
