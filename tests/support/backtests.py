"""Small datasets whose future is known, for backtests."""

from dataclasses import replace

import numpy as np
import pandas as pd

from pabm import backtest
from pabm.data.dataset import StateHistory
from pabm_datasets.examples import make_example


def series(values, example="attention", agents=60, **info):
    """`outbreak` gives daily case counts."""
    dataset = make_example(example, agents)
    index = pd.DatetimeIndex(dataset.dates(len(values)), name="date")
    if example == "outbreak":
        info |= {"evidence": "reports"}
    return replace(
        dataset,
        info=dataset.info.model_copy(update=info),
        observed=pd.DataFrame({"value": np.array(values, float)}, index),
        histories=None,
        events=(),
    )


def wavy(days, level=200, seed=0):
    return np.round(level * np.exp(np.random.default_rng(seed).normal(0, 0.15, days)))


def clockwork(days=35, agents=150):
    """Three agents are exposed a day; each stays exposed for exactly 4 days and infected for exactly 6."""
    dataset = make_example("outbreak", agents)
    rows = [
        (agent // 3 + delay, agent, state)
        for agent in range(agents)
        for state, delay in ((1, 0), (2, 4), (3, 10))
        if agent // 3 + delay < days
    ]
    day, agent, state = np.array(sorted(rows), np.int32).T
    observed = dataset.observed.iloc[:days][["value"]].assign(value=3.0 * (np.arange(days) >= 4))
    return replace(
        dataset, histories=StateHistory(day, agent, state.astype(np.uint8)), observed=observed, events=()
    )


def scored(dataset, models, settings=None, **options):
    return backtest(dataset, settings, models=models, workers=1, **options)


def value(result, model, metric):
    return result.scores.set_index(["model_id", "metric"]).value[model, metric]
