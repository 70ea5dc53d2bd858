"""run.py's decisions, on a copy whose pip and system are stand-ins."""

import importlib.util
import os
import shutil
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="follows Linux's paths")


@pytest.fixture
def script(tmp_path, monkeypatch):
    (tmp_path / "packaging").mkdir()
    for name in ("run.py", "pyproject.toml", "packaging/constraints.txt"):
        shutil.copy(ROOT / name, tmp_path / name)
    spec = importlib.util.spec_from_file_location("run_script", tmp_path / "run.py")
    script = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(script)
    script.log, script.library = [], script.VENV / "lib/python3/site-packages/numpy-2.dist-info"

    def call(command, **_):
        script.log.append(" ".join(command[1:4]))
        if "venv" in command:
            script.PYTHON.parent.mkdir(parents=True, exist_ok=True)
            script.PYTHON.touch()
        return 0

    def install():
        script.log.append("install")
        script.library.mkdir(parents=True, exist_ok=True)
        return True

    monkeypatch.setattr(script.subprocess, "call", call)
    script.install, script.succeeds = install, lambda *_: script.PYTHON.exists()
    script.hand_over = lambda *arguments: sys.exit(" ".join(arguments))
    return script


@pytest.mark.parametrize(
    ("change", "mending"),
    [
        (lambda script: None, []),
        (lambda script: script.STAMP.unlink(), ["install"]),
        (lambda script: script.library.rmdir(), ["install"]),
        (lambda script: script.CONSTRAINTS.write_text("numpy==9"), ["install"]),
        (lambda script: script.PYTHON.unlink(), ["-m venv --clear", "install"]),
    ],
    ids=["whole", "cut short", "library removed", "outdated", "python gone"],
)
def test_an_environment_is_mended_only_when_it_needs_it(script, change, mending):
    script.set_up()
    assert script.log == ["-m venv --clear", "install"]
    script.log.clear()
    change(script)
    script.set_up()
    assert script.log == mending and script.is_ready()


def test_without_a_display_the_outbreak_runs(script, monkeypatch, capsys):
    for name in ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"):
        monkeypatch.delenv(name, raising=False)
    with pytest.raises(SystemExit, match="pabm_cli run outbreak --out"):
        script.main([])
    assert "no display" in capsys.readouterr().err


@pytest.mark.parametrize("user", [0, 1000])
def test_missing_libraries_are_installed_by_root_and_named_to_others(script, monkeypatch, capsys, user):
    monkeypatch.setattr(os, "geteuid", lambda: user)
    monkeypatch.setattr(shutil, "which", lambda name: name)
    script.missing_libraries = lambda: [] if script.log else ["libxcb-cursor.so.0"]
    assert script.provide_qt_libraries() == (user == 0)
    assert script.log == ([] if user else ["-qq update", "-qq install --yes"])
    assert ("sudo apt-get install libxcb-cursor0" in capsys.readouterr().err) == bool(user)
