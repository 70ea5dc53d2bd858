from dataclasses import replace

import numpy as np
import pytest

from pabm import Event, Settings
from pabm.evaluation.baselines.language import daily_hazards
from tests.support.backtests import clockwork, scored, value
from tests.support.scripted_server import ScriptedServer, chat


def knowing(call):
    """Answers as one who knows that exposure lasts 4 days and infection 6."""
    if "day" not in call.fields:
        return chat({key: 2_000 if key.startswith("E->I") else 0 for key in call.fields})
    you = call.results["you"]
    day = {"E": 4, "I": 6}.get(you["state"], 7) - you["days_in_it"]
    chances = {"E->I": 10_000, "I->R": 10_000, "S->E": 3_000}
    return chat({key: chances.get(key, 0) for key in call.fields} | {"day": min(max(day, 1), 7)})


def test_stated_chances_come_back_out_of_the_daily_hazards():
    hazards = daily_hazards(np.array([0.6, 0.1]), 3, 7)
    first = hazards * np.cumprod(np.r_[1, 1 - hazards.sum(axis=1)[:-1]])[:, None]
    assert first.sum(axis=0) == pytest.approx([0.6, 0.1])
    assert first[:, 0].argmax() == 2


def test_without_a_model_they_are_not_run():
    result = scored(clockwork(), "llm-agent,llm-mas,pabm-alpha-0.6")
    assert result.scores.metric.tolist() == ["not run"] * 3
    assert result.verdict.startswith("No model ran")


def test_the_answers_make_the_forecast_and_the_prompts_hide_when_and_where():
    dataset = clockwork()
    event = Event(start=dataset.info.start, text="Schools close in Ruritania on 3 March 2031")
    dataset = replace(dataset, events=(event,), info=dataset.info.model_copy(update={"place": "Ruritania"}))
    with ScriptedServer(knowing) as server:
        result = scored(dataset, "mf-markov,llm-agent,llm-mas", Settings(llm=server.settings()))

    stated = result.event_forecasts.query("model_id == 'llm-agent' and to_state == 'I' and day == 1")
    assert stated.probability.mean() == pytest.approx(0.2, rel=0.1)
    assert value(result, "llm-mas", "nll") < value(result, "mf-markov", "nll") - 0.2
    prompts = "\n".join(call.prompt for call in server.calls)
    assert "who_expect_to_move" in prompts and "Schools close" in prompts
    assert (
        "Ruritania" not in prompts
        and "2031" not in prompts
        and str(dataset.info.start.year) + "-" not in prompts
    )


def test_all_jobs_together_keep_to_the_cap_and_say_what_fell_back():
    with ScriptedServer(knowing) as server:
        result = scored(clockwork(), "llm-agent,llm-mas", Settings(llm=server.settings(max_calls=8)))

    assert 0 < len(server.calls) <= 8
    assert any("LLM-MAS" in note and "Markov rates" in note for note in result.notes)


def test_a_model_that_gave_no_usable_answer_gets_no_score():
    with ScriptedServer(lambda call: chat("No idea.")) as server:
        result = scored(clockwork(), "llm-agent", Settings(llm=server.settings()))
    assert result.scores.metric.tolist() == ["not run"]
