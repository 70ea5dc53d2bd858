import pandas as pd
import pytest

import pabm
from pabm_datasets.examples import make_example
from tests.support.runs import quick


@pytest.mark.slow
def test_a_large_run_is_the_same_on_any_number_of_threads():
    dataset = make_example("outbreak", agents=150_000)
    one, three = (
        pabm.simulate(dataset, quick("replicates=1", "days=45", f"threads={threads}")) for threads in (1, 3)
    )
    assert len(one.forecasts) > 1
    for name in ("series", "forecasts"):
        pd.testing.assert_frame_equal(pabm.table(one, name), pabm.table(three, name), check_exact=True)
