import pytest

from pabm import Progress
from pabm.symbolic.llm.reasoner import LlmReasoner
from tests.support.questions import StandIn
from tests.support.scripted_server import ScriptedServer


@pytest.fixture(autouse=True)
def _empty_cache_and_no_keys(tmp_path, monkeypatch):
    monkeypatch.setenv("PABM_HOME", str(tmp_path / "home"))
    monkeypatch.delenv("OPENAI_BASE_URL", raising=False)
    monkeypatch.setattr("pabm.symbolic.llm.keys._in_memory", {})


@pytest.fixture
def server():
    with ScriptedServer() as running:
        yield running


@pytest.fixture
def reasoner(server):
    """Makes reasoners for the scripted server, with the given settings, and closes them afterwards."""
    made = []

    def make(on_cap=None, **changes):
        made.append(LlmReasoner(server.settings(**changes), StandIn(), on_cap))
        return made[-1]

    yield make
    for each in made:
        each.close()


@pytest.fixture
def progress():
    return Progress()
