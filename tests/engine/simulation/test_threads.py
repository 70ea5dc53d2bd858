import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import pabm
from pabm.anchor.geometry import product_on_threads
from pabm.export import layout, preparing
from pabm_datasets.examples import make_example
from tests.support.runs import outbreak_run, quick


@pytest.mark.slow
def test_a_large_run_is_the_same_on_any_number_of_threads():
    dataset = make_example("outbreak", agents=150_000)
    one, three = (
        pabm.simulate(dataset, quick("replicates=1", "days=45", f"threads={threads}")) for threads in (1, 3)
    )
    assert len(one.forecasts) > 1
    for name in ("series", "forecasts"):
        pd.testing.assert_frame_equal(pabm.table(one, name), pabm.table(three, name), check_exact=True)


def test_a_product_in_blocks_equals_the_whole():
    rng, size = np.random.default_rng(0), 300_001
    matrix = sparse.random_array((size, size), density=2 / size, format="csr", dtype=np.float32, rng=rng)
    values = rng.random((size, 3), np.float32)
    np.testing.assert_array_equal(product_on_threads(matrix, values), matrix @ values)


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
