"""`pabm example`: write a bundled example as a dataset folder."""

from typing import Annotated

import typer

from pabm_cli import terminal
from pabm_cli.options import OutOption, SeedOption
from pabm_datasets.examples import EXAMPLES, write_example


def example(
    name: Annotated[str, typer.Argument(help=f"One of {', '.join(EXAMPLES)}.")],
    out: OutOption,
    agents: Annotated[int | None, typer.Option(help="Left out, the example's usual number.")] = None,
    seed: SeedOption = None,
) -> None:
    """Write a synthetic example as a dataset folder."""
    with terminal.progress_bar() as progress:
        progress.report(f"Making the {name} example")
        dataset = write_example(name, out, agents, seed or 0)
    size = f"{dataset.size:,} {dataset.domain.agent_noun}, {dataset.days} days"
    terminal.out.print(f"Wrote {dataset.info.name} to {out}: {size}.")
