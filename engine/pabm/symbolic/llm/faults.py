"""Telling faults apart: those that cost one answer, those that stop the run, and an outage."""

from time import monotonic
from typing import Any

from pydantic import BaseModel, ValidationError

from pabm.errors import InputError, describe_invalid
from pabm.settings.llm import LlmSettings
from pabm.symbolic.llm.messages import Completion, Reply

_FAILURES_OF_AN_OUTAGE = 3
_LONGEST_PAUSE = 900.0
_OVERFLOWS = {"exceed_context_size_error", "context_length_exceeded"}


class ServerRefusal(InputError):
    """The key, the model, the quota or a setting is wrong, so no later call can succeed."""


class Fault(Exception):
    """One call got no reply. Its message is fit for the log."""

    def __init__(self, message: str, server_works: bool = False) -> None:
        super().__init__(message)
        self.server_works = server_works


def explain_status(status: int, body: Any, settings: LlmSettings, had_key: bool) -> Fault | ServerRefusal:
    """What an HTTP error means. `body` is the server's error, already without the key."""
    fields = body if isinstance(body, dict) else {"message": body}
    codes = {str(fields.get("code")), str(fields.get("type"))}
    said = " ".join(str(fields.get("message") or "").split())[:300]
    said = f" It said: {said}" if said and not said.startswith("<") else ""
    server = settings.base_url
    if status in (401, 403):
        # A server may quote part of a wrong key, so its words are left out.
        cause = f"refused the key, or its use of {settings.model!r}" if had_key else "needs a key"
        return ServerRefusal(
            f"{server} {cause} (HTTP {status}). Save the right key in the studio's language model dialog, or "
            f"set OPENAI_API_KEY{'' if settings.is_openai else f' together with OPENAI_BASE_URL={server}'}."
        )
    if status == 402 or "insufficient_quota" in codes:
        return ServerRefusal(f"The quota at {server} is used up. Add credit there, or set reasoner=rules.")
    if status == 404 or "model_not_found" in codes:
        return ServerRefusal(
            f"{server} has no model {settings.model!r}, or is not a chat server (HTTP {status}). Check "
            f"llm.model, and llm.base_url, which usually ends in /v1.{said}"
        )
    if codes & {"unsupported_parameter", "unsupported_value"}:
        return ServerRefusal(
            f"{server} rejects a field of the request. Set llm.sampling=false, or check llm.extra_body.{said}"
        )
    if codes & _OVERFLOWS:
        return Fault("The prompt is longer than the model's context. Raise that on the server.", True)
    return Fault(f"The server answered HTTP {status}.{said}")


def read_completion(completion: Completion, schema: type[BaseModel] | None) -> Reply:
    """Only a whole reply that fits its schema and its bounds has a value."""
    text = completion.text
    if completion.refused or completion.finish_reason == "content_filter":
        return Reply(problem="The model refused to answer.", text=text)
    if schema is None:
        return Reply(text=text, called_tools=completion.called_tools)
    if completion.finish_reason == "length":
        return Reply(
            problem="The reply was cut off. Raise llm.max_reply_tokens, or limit thinking in llm.extra_body.",
            text=text,
        )
    # A server that cannot enforce a schema may let its model wrap the JSON in a code fence.
    bare = text.strip().removeprefix("```json").strip("`")
    try:
        return Reply(value=schema.model_validate_json(bare), text=text)
    except ValidationError as error:
        return Reply(
            problem=f"The reply does not fit its schema: {describe_invalid(error)[:300]}.", text=text
        )


class Breaker:
    """Stops calling a server that stays down, and tries one call after ever longer pauses."""

    def __init__(self) -> None:
        self.last_fault = ""
        self._failures = 0
        self._pause = 0.0
        self._retry_at = 0.0

    @property
    def is_down(self) -> bool:
        return self._failures >= _FAILURES_OF_AN_OUTAGE

    @property
    def is_paused(self) -> bool:
        return self.is_down and monotonic() < self._retry_at

    def succeeded(self) -> None:
        self._failures, self._pause = 0, 0.0

    def failed(self, fault: Fault, seconds: float) -> None:
        """The pause grows with the time that the call wasted, so waiting stays a small part of a run."""
        self.last_fault = str(fault)
        self._failures += 1
        if self.is_down and not self.is_paused:
            self._pause = min(max(2 * self._pause, 4 * seconds, 1.0), _LONGEST_PAUSE)
            self._retry_at = monotonic() + self._pause
