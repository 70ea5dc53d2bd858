import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import pabm
from pabm.files import atomic_path, guard_text, unguard_text, write_text


def test_a_failed_write_leaves_the_earlier_file_and_nothing_else(tmp_path):
    write_text(tmp_path / "kept.txt", "whole")
    with pytest.raises(pabm.InputError, match="No space"), atomic_path(tmp_path / "kept.txt") as scratch:
        scratch.write_text("hal")
        raise OSError(28, "No space left on device")
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("kept.txt", "whole")]


@given(st.lists(st.text("='+-@ a1\t", max_size=4), min_size=1, max_size=5))
def test_no_cell_starts_like_a_formula_and_all_come_back(cells):
    table = pd.DataFrame({"=name": cells})
    guarded = guard_text(table)
    assert not any(cell.startswith(tuple("=+-@\t")) for cell in (*guarded.columns, *guarded.iloc[:, 0]))
    pd.testing.assert_frame_equal(unguard_text(guarded), table)
