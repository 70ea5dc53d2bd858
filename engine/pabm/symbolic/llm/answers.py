"""From a model's reply to an answer in the log."""

import math
from dataclasses import replace

from pabm.symbolic.llm.messages import Reply
from pabm.symbolic.llm.reuse import LIFETIME
from pabm.symbolic.llm.schemas import LATER
from pabm.symbolic.records import Answer


def model_answer(reply: Reply, identity: str, transitions: tuple[str, ...] = ()) -> Answer:
    """For a reply that has a value."""
    fields = reply.value.model_dump(by_alias=True)
    return Answer(
        text=fields.get("summary", fields.get("reason")).strip()[:2_000],
        reasoner=f"llm:{identity}",
        multipliers={name: fields[name] / 100 for name in transitions},
        uncertainty=math.log1p(fields["uncertainty"] / 100)
        if "uncertainty" in fields
        else Answer.uncertainty,
        status="cached" if reply.cached else "ok",
        drift={
            name: math.log(fields[name + LATER] / fields[name]) / LIFETIME
            for name in transitions
            if name + LATER in fields
        },
    )


def as_fallback(stand_in: Answer, reply: Reply) -> Answer:
    """The stand-in keeps its own reasoner's name, so that it never passes for the model's."""
    replayed = " The reply came from the cache." if reply.cached and reply.text else ""
    return replace(stand_in, status="fallback", detail=reply.problem + replayed)


def with_call(answer: Answer, prompt: str, reply: Reply) -> Answer:
    """Add what was sent, what came, and what it cost."""
    return replace(
        answer,
        prompt=prompt if reply.sent else "",
        reply=reply.text,
        prompt_tokens=reply.prompt_tokens,
        reply_tokens=reply.reply_tokens,
        cost=reply.cost,
        seconds=reply.seconds,
    )
