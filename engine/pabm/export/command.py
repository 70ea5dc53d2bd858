"""The command that reproduces a run."""

import json
import shlex
import subprocess
import sys
import tomllib
from pathlib import Path

from pabm.settings.loading import settings_toml
from pabm.settings.model import Settings
from pabm.settings.section import Section


def command_arguments(settings: Settings, source: str | Path | None = None) -> list[str]:
    """`source` is the dataset's folder or the example's name; without one, DATASET stands in its place."""
    changed: dict[str, object] = {}
    for key, value in tomllib.loads(settings_toml(settings)).items():
        if isinstance(getattr(settings, key), Section):
            changed |= {f"{key}.{inner}": each for inner, each in value.items()}
        else:
            changed[key] = value
    arguments = ["pabm", "run", str(source or "DATASET"), "--out", "results"]
    for key, value in changed.items():
        bare = isinstance(value, str) and value.isidentifier()
        arguments += ["--set", f"{key}={value if bare else _inline(value)}"]
    return arguments


def reproducing_command(settings: Settings, source: str | Path | None = None) -> str:
    """Quoted for this system's shell."""
    join = subprocess.list2cmdline if sys.platform == "win32" else shlex.join
    return join(command_arguments(settings, source))


def _inline(value: object) -> str:
    """TOML on one line."""
    if isinstance(value, dict):
        return "{" + ", ".join(f"{_inline(key)} = {_inline(each)}" for key, each in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(_inline, value)) + "]"
    if isinstance(value, str | bool):
        return json.dumps(value, ensure_ascii=False).replace("\x7f", r"\u007f")
    return str(value)
