"""`pabm run`."""

import time
from typing import Annotated

import typer

from pabm import Simulation, write_outputs
from pabm.frontend.llm import estimate_usage
from pabm.frontend.runs import headline, require_writable
from pabm_cli.options import ConfigOption, DatasetArgument, OutOption, SeedOption, SetOption, settings_from
from pabm_cli.terminal import err, out, progress_bar
from pabm_datasets.examples import open_dataset


def run(
    dataset: DatasetArgument,
    out_folder: OutOption,
    days: Annotated[int | None, typer.Option(help="Days to run, from the dataset's first.")] = None,
    replicates: Annotated[int | None, typer.Option(help="Simulated futures behind the bands.")] = None,
    seed: SeedOption = None,
    free_from: Annotated[
        str | None, typer.Option(metavar="DATE", help="Use no evidence after this day.")
    ] = None,
    config: ConfigOption = None,
    overrides: SetOption = None,
) -> None:
    """Simulate a dataset, and write its tables, forecasts, figures and run file."""
    settings = settings_from(
        config, overrides, days=days, replicates=replicates, seed=seed, free_from=free_from
    )
    started = time.perf_counter()
    with Simulation(open_dataset(dataset), settings) as simulation:
        simulation.run.timings["load"] = time.perf_counter() - started
        require_writable(out_folder)
        if settings.reasoner == "llm":
            err.print(str(estimate_usage(simulation.run.dataset, settings)))
        with progress_bar() as progress:
            write_outputs(simulation.finish(progress), out_folder, progress)
        for note in simulation.run.notes:
            out.print(f"Note: {note}")
        out.print(str(simulation.usage or "Reasoner: rules (offline)."))
    if answer := headline(simulation.run):
        out.print(answer)
    out.print(f"Tables and figures are in {out_folder}")
