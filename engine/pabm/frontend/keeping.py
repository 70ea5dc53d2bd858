"""Colours, what-if comparisons and exports, for the command line and the studio."""

from pathlib import Path

from pabm.analysis.branches import (
    Change,
    Pair,
    WhatIf,
    baseline_of,
    keep_scenario,
    pairs_of,
    remove_scenario,
    run_what_if,
    unused_name,
)
from pabm.analysis.comparison import comparison_of, difference_band, quantities_of
from pabm.analysis.wording import (
    Exposure,
    arrow,
    day_text,
    describe_change,
    describe_changes,
    exposure_on,
    readable,
    route_name,
    verdict,
)
from pabm.errors import describe_invalid
from pabm.export.command import reproducing_command
from pabm.export.figures import FIGURE_FORMATS, FIGURE_TITLES, figure_names, render_figure, save_figure
from pabm.export.graphml import write_graphml
from pabm.export.outputs import output_tables, write_reasoning, write_table
from pabm.export.palette import cluster_colours, role_colour, scenario_colours, state_colours
from pabm.export.report import write_report
from pabm.files import write_csv
from pabm.progress import Progress
from pabm.simulation.run import Run

__all__ = [
    "FIGURE_FORMATS",
    "FIGURE_TITLES",
    "Change",
    "Exposure",
    "Pair",
    "WhatIf",
    "arrow",
    "baseline_of",
    "cluster_colours",
    "comparison_of",
    "day_text",
    "describe_change",
    "describe_changes",
    "describe_invalid",
    "difference_band",
    "exposure_on",
    "figure_names",
    "keep_scenario",
    "output_tables",
    "pairs_of",
    "quantities_of",
    "readable",
    "remove_scenario",
    "render_figure",
    "reproducing_command",
    "role_colour",
    "route_name",
    "run_what_if",
    "save_figure",
    "scenario_colours",
    "state_colours",
    "unused_name",
    "verdict",
    "write_animation",
    "write_csv",
    "write_graphml",
    "write_reasoning",
    "write_report",
    "write_table",
]


def write_animation(run: Run, path: Path, progress: Progress) -> None:
    """Loads matplotlib only when asked."""
    from pabm.export.figures import animation

    animation.write_animation(run, path, progress)
