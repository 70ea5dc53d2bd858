import numpy as np
import pytest

from pabm.sampler.kernels import BLOCK, _sum_by_group


def test_a_block_sums_to_the_same_bits_in_any_order():
    random = np.random.default_rng(0)
    values = (10 ** random.uniform(-9, 0, BLOCK)).astype(np.float32)
    group = random.integers(3, size=BLOCK, dtype=np.uint16)
    sums = np.zeros((5, 3))
    for row in sums:
        order = random.permutation(BLOCK)
        _sum_by_group(values[order], group[order], row)
    assert (sums == sums[0]).all()
    assert sums[0] == pytest.approx(np.bincount(group, values), rel=1e-10)
