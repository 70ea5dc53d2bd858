"""What the command line and the studio need of sweeps."""

from pabm.batch import Executor
from pabm.folders import cache_folder
from pabm.limits import MAX_DAYS
from pabm.simulation.schedule import plan
from pabm.sweeps.axes import MAX_POINTS, read_pairs
from pabm.sweeps.design import Design, describe, design_sweep
from pabm.sweeps.measures import check_measure, choose_measure, measure_label
from pabm.sweeps.running import run_sweep
from pabm.sweeps.suggestions import Suggestion, suggest_interventions, suggest_keys

__all__ = [
    "MAX_DAYS",
    "MAX_POINTS",
    "Design",
    "Executor",
    "Suggestion",
    "cache_folder",
    "check_measure",
    "choose_measure",
    "describe",
    "design_sweep",
    "measure_label",
    "plan",
    "read_pairs",
    "run_sweep",
    "suggest_interventions",
    "suggest_keys",
]
