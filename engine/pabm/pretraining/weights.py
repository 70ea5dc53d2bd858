"""Simulates, trains and saves one set of weights per kind of evidence."""

from pathlib import Path

import numpy as np

from pabm.errors import InputError
from pabm.files import atomic_path
from pabm.learning import on_threads, seeded, stored_weights
from pabm.pretraining.confidence import pretrain_confidence
from pabm.pretraining.net import pretrain_net
from pabm.pretraining.outbreaks import followed_outbreak, reported_outbreak
from pabm.pretraining.signals import attention_series, stock_index
from pabm.progress import Progress

SIMULATORS = {
    "histories": followed_outbreak,
    "reports": reported_outbreak,
    "attention": attention_series,
    "finance": stock_index,
}


RUNS = {"histories": 3_000, "reports": 9_000, "attention": 9_000, "finance": 500}
"""Simulated runs behind each shipped net."""
_RUNS_FOR_CONFIDENCE = 750


def pretrain(name: str, folder: Path, runs: int, seed: int, progress: Progress) -> Path:
    """The net learns from `runs` simulations, and the confidence network from some hundreds of new ones."""
    if name not in SIMULATORS:
        raise InputError(f"There are no weights named {name!r}. Choose from {', '.join(SIMULATORS)}.")
    rng, target = np.random.default_rng(seed), folder / f"{name}.safetensors"
    with seeded(seed), on_threads():
        net = pretrain_net([SIMULATORS[name](rng) for _ in range(runs)], runs, rng, progress)
        unseen = [SIMULATORS[name](rng) for _ in range(min(runs, _RUNS_FOR_CONFIDENCE))]
        confidence = pretrain_confidence(unseen, net, max(2 * len(unseen), 20), rng, progress)
    with atomic_path(target) as scratch:
        scratch.write_bytes(stored_weights(net, confidence))
    return target
