import numpy as np

import pabm
from pabm.export import layout, preparing
from pabm.export.figures.graph import GraphPainter
from tests.support.runs import outbreak_run


def test_the_layout_made_ahead_is_the_one_drawn(monkeypatch):
    run = outbreak_run()
    monkeypatch.setattr(preparing, "AGENTS_WORTH_A_THREAD", 0)
    monkeypatch.setattr(run, "settings", run.settings.model_copy(update={"threads": 2}))
    network, clustering = run.dataset.network, run.clusterings[-1][1]
    expected = layout.lay_out(network, clustering.labels)
    layout._LAID_OUT.clear()
    with preparing.preparing_outputs(run):
        pass
    monkeypatch.delattr(layout, "lay_out")
    drawn = layout.layout_of(network, clustering, pabm.Progress())
    np.testing.assert_array_equal(drawn.positions, expected.positions)
    assert GraphPainter(run, len(run.snapshots) - 1, pabm.Progress())._layout is drawn
