"""The command line in a process of its own, under the limits that a user's machine may set."""

import os
import shutil
import subprocess
import sys
from dataclasses import dataclass

import pytest

PATIENCE = 900
"""Seconds. It only keeps a broken test from hanging."""
QUICK = ["--set=days=31", "--set=replicates=4", "--set=neural.steps=0", "--set=anchor.method=kmeans"]


@dataclass(frozen=True)
class Ended:
    status: int
    output: str


def start(command, environment=None, **options):
    return subprocess.Popen(
        [str(part) for part in command],
        env=os.environ | {name: str(value) for name, value in (environment or {}).items()},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        start_new_session=True,
        **options,
    )


def finish(process):
    """Waits for every process that shares its output. No user may be shown a traceback."""
    try:
        output, _ = process.communicate(timeout=PATIENCE)
    finally:
        process.kill()
    assert "Traceback" not in output, output
    return Ended(process.returncode, output)


def pabm_command(*arguments, before=""):
    """`before` is Python that sets the fault up."""
    # A test run in the background inherits an ignored Ctrl-C.
    script = f"import os, signal\nsignal.signal(signal.SIGINT, signal.default_int_handler)\n{before}\n"
    return [sys.executable, "-c", f"{script}from pabm_cli.main import main; main()", *arguments]


def pabm(*arguments, before="", environment=None):
    return finish(start(pabm_command(*arguments, before=before), environment))


def limited(resource, value):
    return f"import resource; resource.setrlimit(resource.{resource}, ({value}, {value}))\n"


def at_message(words, action):
    """Python that does `action` when the work first reports these words."""
    return f"""
from pabm import Progress
def report(self, message, fraction=None, usual=Progress.report, pending=[1]):
    if pending and message.startswith({words!r}):
        pending.clear()
        {action}
    usual(self, message, fraction)
Progress.report = report
"""


def bound_by_permissions(command):
    """Root may write anywhere, unless it gives that up."""
    if os.geteuid() != 0:
        return command
    humble = ["setpriv", "--bounding-set=-dac_override", "--inh-caps=-dac_override"]
    if not shutil.which("setpriv") or subprocess.run([*humble, "true"]).returncode:
        pytest.skip("as root, a read-only folder needs a working setpriv")
    return [*humble, *command]
