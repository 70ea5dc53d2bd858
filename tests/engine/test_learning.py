import time
from concurrent.futures import ThreadPoolExecutor

import torch

from pabm.learning import seeded


def test_threads_do_not_disturb_each_others_seeded_draws():
    def draw(seed):
        with seeded(seed):
            time.sleep(0.02)
            return torch.rand(3).tolist()

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(draw, range(4))) == [draw(seed) for seed in range(4)]
