"""What users' scripts rely on. `promised.txt` may gain lines, and may never lose or change one.

To record additions: python -m tests.test_promises
"""

import inspect
from pathlib import Path
from typing import get_args

import typer
from pydantic import BaseModel

import pabm
from pabm_cli.main import app

PROMISED = Path(__file__).with_name("promised.txt")


def parameters(name, function):
    """A line each, so that a new optional parameter only adds a line."""
    yield name
    for place, parameter in enumerate(inspect.signature(function).parameters.values()):
        passed = "keyword" if parameter.kind is parameter.KEYWORD_ONLY else f"position {place}"
        need = "required" if parameter.default is parameter.empty else "optional"
        yield f"{name}({parameter.name}) {passed}, {need}"


def keys(name, annotation):
    if inspect.isclass(annotation) and issubclass(annotation, BaseModel):
        for key, field in annotation.model_fields.items():
            yield f"{name}.{key}"
            yield from keys(f"{name}.{key}", field.annotation)
    for inner in get_args(annotation):
        yield from [f"{name} = {inner}"] if isinstance(inner, str) else keys(name, inner)


def python_api():
    for name in pabm.__all__:
        value = getattr(pabm, name)
        yield from parameters(f"pabm.{name}", value) if inspect.isfunction(value) else [f"pabm.{name}"]
    for owner in (pabm.Progress, pabm.Simulation, pabm.Sweep):
        for name, method in vars(owner).items():
            if inspect.isfunction(method) and not name.startswith("_"):
                yield from parameters(f"pabm.{owner.__name__}.{name}", method)
    for owner in (pabm.Progress, pabm.Simulation):
        yield from parameters(f"pabm.{owner.__name__}", owner)
    yield from keys("settings", pabm.Settings)


def command_line(name, command):
    yield name
    for place, parameter in enumerate(command.params):
        need = "required" if parameter.required else "optional"
        for flag in (*parameter.opts, *parameter.secondary_opts):
            yield f"{name} {flag if flag.startswith('-') else f'argument {place}'} {need}"
    for word, inner in getattr(command, "commands", {}).items():
        yield from command_line(f"{name} {word}", inner)


def offered():
    return {*python_api(), *command_line("pabm", typer.main.get_command(app))}


def promised():
    return set(PROMISED.read_text().splitlines())


def test_nothing_promised_has_gone():
    assert sorted(promised() - offered()) == []


def test_nothing_that_exists_needs_more_than_it_did():
    before = promised()
    added = [line for line in offered() - before if line.endswith("required")]
    assert [
        line for line in added if line.split("(")[0].split(" --")[0].split(" argument")[0] in before
    ] == []


if __name__ == "__main__":
    PROMISED.write_text("".join(f"{line}\n" for line in sorted(promised() | offered())))
