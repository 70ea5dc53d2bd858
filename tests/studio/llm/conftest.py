import pytest

from tests.support.scripted_server import ScriptedServer


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setattr("pabm.symbolic.llm.keys._in_memory", {})
    with ScriptedServer() as running:
        yield running
