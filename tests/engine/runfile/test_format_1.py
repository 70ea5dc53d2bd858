"""The files in fixtures/format-1 stand for those that users have. Never write them again."""

from datetime import date
from pathlib import Path

import safetensors.numpy

import pabm
from pabm.analysis.branches import pairs_of
from pabm.analysis.portrait import Explainer
from tests.support.tables import assert_same

FOLDER = Path(__file__).parents[2] / "fixtures" / "format-1"


def test_the_dataset_opens_whole():
    dataset = pabm.load_dataset(FOLDER / "dataset")
    assert (dataset.info.name, dataset.info.start) == ("Village (synthetic)", date(2025, 1, 6))
    assert (dataset.size, len(dataset.network), dataset.days, len(dataset.histories.day)) == (60, 228, 12, 9)
    assert [event.text for event in dataset.events] == ["The village fair."]


def test_the_run_opens_whole_explains_itself_and_goes_on():
    run = pabm.load_run(FOLDER / "run.pabm")
    assert_same(run.dataset, pabm.load_dataset(FOLDER / "dataset"))
    assert (len(run.snapshots), len(run.origins), len(run.forecasts), len(run.exchanges())) == (
        19,
        12,
        1,
        180,
    )
    assert run.snapshots[18].counts.tolist() == [[56, 0, 0, 4, 0], [55, 1, 0, 4, 0], [56, 0, 1, 3, 0]]
    assert run.clusterings[0][1].report.method == "ANCHOR"
    assert safetensors.numpy.load(run.weights)

    (pair,) = pairs_of(run)
    rows = pabm.compare(pair.baseline, pair.scenario).set_index("measure")
    assert (pair.name, rows.loc["Peak size: Infected", "difference"]) == ("Five arrive", 5)
    recovery = Explainer(run).arithmetic(21, 15, pabm.Progress())
    assert (recovery.state, recovery.outcome) == (2, 3)
    assert len(pabm.Simulation(run).finish().snapshots) == 21
