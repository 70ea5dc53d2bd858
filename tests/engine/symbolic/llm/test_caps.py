import pytest

from pabm import InputError, load_settings
from pabm.settings.llm import LlmSettings
from tests.support.questions import batch
from tests.support.scripted_server import chat, error, sensible, valid


def statuses(answers):
    return [answer.status for answer in answers]


def test_the_call_cap_holds_under_concurrency_and_the_rules_go_on(server, reasoner, progress):
    asker = reasoner(max_calls=7, concurrency=50)
    assert statuses(asker.answer(batch(12), progress)) == ["ok"] * 7 + ["fallback"] * 5
    (later,) = asker.answer(batch(1, day=20), progress)
    assert "7 calls (llm.max_calls)" in later.detail
    assert len(server.calls) == asker.usage.calls == 7
    assert len(asker.notes) == 1


def test_retries_cannot_pass_the_call_cap(server, reasoner, progress):
    server.script = lambda call: sensible(call) if len(server.calls) % 3 == 0 else error(503)
    reasoner(max_calls=8, concurrency=50).answer(batch(12), progress)
    assert len(server.calls) == 8


@pytest.mark.parametrize("cap", [{"max_tokens_total": 9_000}, {"max_cost": 0.009}])
def test_token_and_cost_caps_hold_when_every_reply_is_the_longest(cap, server, reasoner, progress):
    server.script = lambda call: chat(valid(call), usage=(len(call.prompt) // 2, call.body["max_tokens"]))
    asker = reasoner(concurrency=50, prompt_price=1, reply_price=1, **cap)
    asker.answer(batch(12), progress)
    assert 5_000 < asker.usage.tokens <= 9_000
    assert next(iter(cap)) in asker.notes[0]


def test_at_a_cap_the_user_may_allow_as_much_again(server, reasoner, progress):
    asked = []
    asker = reasoner(on_cap=lambda message: asked.append(message) or len(asked) == 1, max_calls=3)
    assert statuses(asker.answer(batch(8), progress)) == ["ok"] * 6 + ["fallback"] * 2
    asker.answer(batch(2, day=20), progress)
    assert ["3 calls" in asked[0], "6 calls" in asked[1], len(asked)] == [True, True, 2]


def test_the_shares_of_a_sweep_add_up_to_no_more_than_the_caps():
    whole = LlmSettings(max_calls=100, max_tokens_total=1_000, max_cost=3, prompt_price=1, reply_price=1)
    part = whole.share(3, at_once=2)
    assert (part.max_calls, part.max_tokens_total, part.max_cost, part.concurrency) == (33, 333, 1, 4)


@pytest.mark.parametrize(
    ("override", "fix"),
    [
        ("llm.max_cost=5", "needs llm.prompt_price"),
        ("llm.extra_body={max_tokens = 99999}", "cannot replace max_tokens"),
        ("llm.base_url=localhost:11434", "full address"),
        ("llm.base_url=http://127.0.0.1:port/v1", "Port"),
    ],
)
def test_settings_that_cannot_work_are_refused(override, fix):
    with pytest.raises(InputError, match=fix):
        load_settings(overrides=[override])
