import numpy as np
from scipy import sparse

from pabm.anchor.geometry import product_on_threads


def test_a_product_in_blocks_equals_the_whole():
    rng, size = np.random.default_rng(0), 300_001
    matrix = sparse.random_array((size, size), density=2 / size, format="csr", dtype=np.float32, rng=rng)
    values = rng.random((size, 3), np.float32)
    np.testing.assert_array_equal(product_on_threads(matrix, values), matrix @ values)
