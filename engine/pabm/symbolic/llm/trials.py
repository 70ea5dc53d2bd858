"""Single questions outside a run: listing models, testing a connection, and asking again."""

from contextlib import closing
from dataclasses import dataclass
from datetime import date

from pabm.domains.context import Reading
from pabm.domains.epidemic import EPIDEMIC
from pabm.errors import InputError
from pabm.progress import Progress
from pabm.settings.llm import LlmSettings
from pabm.symbolic.llm.answers import model_answer, with_call
from pabm.symbolic.llm.client import LlmClient
from pabm.symbolic.llm.faults import Fault
from pabm.symbolic.llm.schemas import request_for
from pabm.symbolic.prompts import render
from pabm.symbolic.records import Answer, Exchange

_CLEAR_CONTRAST = 1.2
_POLICIES = (
    "A strict lockdown starts today: schools, shops and workplaces close, and everyone must stay home.",
    "A full reopening starts today: schools, shops and workplaces open, and all limits on gatherings end.",
)


@dataclass(frozen=True)
class ConnectionReport:
    identity: str
    seconds: float
    """For one answer."""
    lockdown: float
    """The model's multiplier on infection under a lockdown."""
    reopening: float

    @property
    def tells_them_apart(self) -> bool:
        return self.reopening >= _CLEAR_CONTRAST * self.lockdown

    def __str__(self) -> str:
        verdict = (
            "It tells a lockdown from a reopening."
            if self.tells_them_apart
            else "It does not tell a lockdown from a reopening, so the offline rules will serve you better."
        )
        return (
            f"Connected to {self.identity}, at {self.seconds:.1f} s an answer. {verdict} It put infection at "
            f"{self.lockdown:.0%} of the base rate in a lockdown, and {self.reopening:.0%} in a reopening."
        )


def list_models(settings: LlmSettings, progress: Progress, key: str | None = None) -> list[str]:
    with closing(LlmClient(settings, key=key)) as client:
        try:
            return client.models(progress)
        except Fault as fault:
            raise InputError(f"{fault} Check the address, and that the server is running.") from None


def check_connection(settings: LlmSettings, progress: Progress, key: str | None = None) -> ConnectionReport:
    """Put two made-up days to the model with the real template, since only a real prompt shows cut-offs."""
    asked = [_made_up_day(policy) for policy in _POLICIES]
    prompts = [render(exchange, EPIDEMIC, settings) for exchange in asked]
    lockdown, reopening = _ask_fresh(asked, prompts, settings, progress, key)
    return ConnectionReport(
        lockdown.reasoner.removeprefix("llm:"),
        (lockdown.seconds + reopening.seconds) / 2,
        lockdown.multipliers["S->E"],
        reopening.multipliers["S->E"],
    )


def ask_again(exchange: Exchange, prompt: str, settings: LlmSettings, progress: Progress) -> Answer:
    """A fresh answer to `prompt`, in the form of the exchange's own. It touches no run and no cache."""
    return _ask_fresh([exchange], [prompt], settings, progress)[0]


def _ask_fresh(
    asked: list[Exchange],
    prompts: list[str],
    settings: LlmSettings,
    progress: Progress,
    key: str | None = None,
) -> list[Answer]:
    if not settings.model:
        raise InputError("Choose a language model first.")
    uncapped = {"cache": False, "max_calls": 100, "max_tokens_total": None, "max_cost": None}
    with closing(LlmClient(settings.model_copy(update=uncapped), key=key)) as client:
        requests = [request_for(exchange, prompt) for exchange, prompt in zip(asked, prompts, strict=True)]
        replies = client.ask(requests, progress)
    for reply in replies:
        if reply.problem:
            raise InputError(reply.problem + (f"\nThe reply: {reply.text[:500]}" if reply.text else ""))
    return [
        with_call(model_answer(reply, client.identity, exchange.transitions), prompt, reply)
        for exchange, prompt, reply in zip(asked, prompts, replies, strict=True)
    ]


def _made_up_day(policy: str) -> Exchange:
    tools: dict[str, Reading] = {
        "get_cluster_snapshot": {"name": "Commuters", "agents": 250, "S": 210, "E": 15, "I": 20, "R": 5},
        "calculate_base_transition_rate": {"S->E": 0.025, "recent_level": 1.0},
        "get_policy_timeline": {"event_1": policy},
    }
    return Exchange(0, date.min, 0, "state", "S", None, ("S->E",), tools, "", Answer("", "rules"))
