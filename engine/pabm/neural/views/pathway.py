"""The views net at one origin, and its answer as multipliers on the arrivals of interest."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import torch
from scipy.special import stdtrit

from pabm.arrays import Floats
from pabm.domains.attention.measurement import ELASTICITY, ERROR_LEVELS, RELATED, AttentionModel
from pabm.domains.series import WEEK
from pabm.learning import gradient_step, on_threads, pretrained, seeded
from pabm.neural.views.features import LEADS, ViewSeries, view_examples
from pabm.neural.views.network import MEMBERS, ViewBatch, ViewsNet, pinball_loss
from pabm.progress import Progress

RULES_WEIGHT = 0.2
"""The symbolic weight that fusion starts from. The rules read weeks, where this net reads years."""
_TUNING_DAYS, _TUNING_RATE = 52 * WEEK, 0.003
_ARRIVALS_ERROR = 1.2
"""Over that of the interested share, a quarter of which is left from the day before."""
_UNSEEN_UNCERTAINTY = 0.1
"""Of the transitions that a signal says nothing about."""


@dataclass(frozen=True, eq=False)
class ViewsForecast:
    multipliers: Floats  # [LEADS + 1, transitions]; the last is for all later days
    uncertainty: Floats  # the same, of their logs
    errors: Floats  # [LEADS + 1, ERROR_LEVELS] quantiles of the log interested share, less their median


def shipped_views_net() -> ViewsNet:
    with seeded(0):
        net = ViewsNet()
    net.load_state_dict(pretrained("views", "net"))
    return net


def view_series(model: AttentionModel, observed: pd.DataFrame) -> ViewSeries:
    related = None
    if RELATED in observed and pd.api.types.is_numeric_dtype(observed[RELATED]):
        related = np.log1p(observed[RELATED].clip(lower=0).to_numpy(float))
    logs = model.without_sized_events(observed["value"])
    return ViewSeries(logs, observed.index[-1].date(), model.offset == 1, related)


def tune_views(net: ViewsNet, series: ViewSeries, steps: int, progress: Progress) -> None:
    """On each known day of the last year, as seen from the week before it."""
    origins = np.flatnonzero(np.isfinite(series.logs[:-1]))[WEEK:][-_TUNING_DAYS:]
    if not len(origins):
        return
    examples = ViewBatch.of(view_examples(series, origins, np.tile(np.arange(WEEK) + 1, (len(origins), 1))))
    batch = examples.take(torch.arange(len(origins)).expand(MEMBERS, -1))
    with on_threads():
        for _ in range(steps):
            progress.check()
            gradient_step(list(net.parameters()), pinball_loss(net, batch), _TUNING_RATE)


def forecast_views(net: ViewsNet, model: AttentionModel, observed: pd.DataFrame) -> ViewsForecast:
    examples = view_examples(
        view_series(model, observed), np.array([len(observed) - 1]), np.arange(1, LEADS + 1)[None]
    )
    with on_threads(), torch.no_grad():
        said = net(ViewBatch.of(examples).take(torch.zeros(MEMBERS, 1, dtype=torch.long)))
    quantiles = said.double().mean(dim=0)[0].numpy()
    median = quantiles[:, len(ERROR_LEVELS) // 2]
    errors = ELASTICITY * (quantiles - median[:, None])
    low, high = np.searchsorted(ERROR_LEVELS, (0.2, 0.8))
    scales = (errors[:, high] - errors[:, low]) / (2 * stdtrit(5, 0.8))
    multipliers, uncertainty = np.ones((LEADS + 1, 3)), np.full((LEADS + 1, 3), _UNSEEN_UNCERTAINTY)
    multipliers[:-1, 0] = model.multipliers_towards(median, observed)
    multipliers[-1, 0] = np.exp(np.log(multipliers[-1 - WEEK : -1, 0]).mean())
    uncertainty[:, 0] = _ARRIVALS_ERROR * np.r_[scales, scales[-WEEK:].mean()]
    return ViewsForecast(multipliers, uncertainty, np.r_[errors, errors[None, -WEEK:].mean(axis=1)])
