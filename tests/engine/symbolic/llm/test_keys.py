import logging
import traceback

import keyring
import pytest
from keyring.backends import null

from pabm import InputError, load_settings
from pabm.symbolic.llm.keys import find_key, forget_key, save_key
from tests.support.questions import batch, question
from tests.support.scripted_server import Response, ScriptedServer, chat, error, valid

KEY = "sk-made-up-0123456789"


class _Keyring(null.Keyring):
    def __init__(self):
        self.held = {}

    def get_password(self, service, name):
        return self.held.get(name)

    def set_password(self, service, name, password):
        self.held[name] = password

    def delete_password(self, service, name):
        del self.held[name]


def everything_sent(server):
    return repr([server.listings, server.calls])


def test_the_environments_key_does_not_go_to_a_server_that_settings_name(
    server, reasoner, progress, monkeypatch
):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    monkeypatch.setenv("OPENAI_ADMIN_KEY", KEY)
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", f"Authorization: Bearer {KEY}\napi-key: {KEY}")
    assert reasoner().answer([question()], progress)[0].status == "ok"
    assert KEY not in everything_sent(server)
    assert find_key("https://api.openai.com/v1") == KEY
    assert find_key("http://api.openai.com/v1") is None

    monkeypatch.setenv("OPENAI_BASE_URL", server.url + "/")
    reasoner().answer([question()], progress)
    assert server.calls[-1].headers["authorization"] == f"Bearer {KEY}"
    assert find_key("https://api.openai.com/v1") is None


def test_a_saved_key_goes_to_its_own_server_only(server, reasoner, progress):
    with ScriptedServer() as other:
        save_key(server.url, KEY)
        server.script = lambda call: Response("", 307, {"Location": other.url + "/chat/completions"})
        reasoner().answer([question()], progress)
        reasoner(base_url=other.url).answer([question()], progress)
    assert KEY in everything_sent(server)
    assert KEY not in everything_sent(other)


def test_a_key_that_the_server_echoes_is_kept_nowhere(server, reasoner, progress, tmp_path, caplog):
    caplog.set_level(logging.DEBUG)
    save_key(server.url, KEY)
    echoes = [
        lambda call: chat(valid(call) | {"reason": f"Your key is {KEY}"}),
        lambda call: error(400, f"Bad request with {KEY}"),
        lambda call: chat(None, refusal=KEY),
    ]
    server.script = lambda call: echoes[len(server.calls) % 3](call)
    asker = reasoner(cache=True)
    kept = repr([asker.answer(batch(3), progress), asker.notes])
    server.script = lambda call: error(401, f"Incorrect key {KEY}")
    with pytest.raises(InputError, match="refused the key") as refusal:
        asker.answer([question(30)], progress)

    kept += "".join(traceback.format_exception(refusal.value))
    kept += "".join(path.read_text() for path in tmp_path.rglob("*") if path.is_file())
    assert "Your key is [key]" in kept
    assert KEY not in kept + caplog.text


def test_a_mended_key_is_used_at_once(server, reasoner, progress):
    server.script = lambda call: chat(valid(call)) if KEY in call.headers["authorization"] else error(401)
    asker = reasoner()
    with pytest.raises(InputError, match="needs a key"):
        asker.answer([question()], progress)
    save_key(server.url, KEY)
    assert asker.answer([question()], progress)[0].status == "ok"


def test_saving_tells_whether_the_keyring_really_holds_the_key(server, monkeypatch):
    assert not save_key(server.url, KEY)
    monkeypatch.setattr(keyring.core, "_keyring_backend", null.Keyring())
    assert not save_key(server.url, KEY)
    assert find_key(server.url) == KEY

    monkeypatch.setattr(keyring.core, "_keyring_backend", _Keyring())
    assert save_key(server.url, f" {KEY}\n")
    monkeypatch.setattr("pabm.symbolic.llm.keys._in_memory", {})
    assert find_key(server.url) == KEY
    forget_key(server.url)
    assert find_key(server.url) is None


def test_a_misplaced_or_mangled_key_is_refused_without_being_quoted(server):
    for attempt in (
        lambda: save_key(server.url, f"{KEY}\nmore"),
        lambda: load_settings(overrides=[f"llm.base_url=http://me:{KEY}@127.0.0.1/v1"]),
        lambda: load_settings(overrides=[f"llm.base_url={server.url}?key={KEY}"]),
        lambda: load_settings(overrides=[f"llm.api_key={KEY}"]),
    ):
        with pytest.raises(InputError) as refusal:
            attempt()
        assert KEY not in str(refusal.value)
