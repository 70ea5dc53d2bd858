"""Several articles or tickers in one dataset. Each has a public of its own, and so a run of its own."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import pandas as pd

from pabm.arrays import Floats
from pabm.data.dataset import Dataset
from pabm.domains.attention.measurement import RELATED
from pabm.domains.ledger import LOOKBACK
from pabm.progress import Progress
from pabm.settings.loading import change_settings
from pabm.simulation.run import Run
from pabm.simulation.schedule import plan

MOST_SERIES = 200
_POOLED_LEVEL = 7
_ALONE = {"latest_only": True, "days": None, "as_of": None, "reasoner": "rules", "symbolic.alpha": 0}


def has_own_series(dataset: Dataset) -> bool:
    return dataset.info.evidence == "signal" and len(dataset.place_ids) > 1


def forecasts_each(run: Run) -> bool:
    """A scenario, like a branch, is one of the total."""
    dataset, settings = run.dataset, run.settings
    plain = not (settings.interventions or settings.events or settings.free_from)
    simple = not dataset.domain.is_own and dataset.surveyed is None
    return has_own_series(dataset) and plain and simple and len(dataset.place_ids) <= MOST_SERIES


def series_note(run: Run) -> str:
    count = len(run.dataset.place_ids)
    if forecasts_each(run):
        return (
            f"The agents and the past forecasts are those of the {count:,} series added up. Each also gets "
            "its own latest forecast, from the rules and the net, and those need not add up to the total's."
        )
    return f"Only the sum of the {count:,} series is forecast. For one of them, import it alone."


def pooled_views(articles: Floats) -> Floats:
    """[days] from [articles, days]: those of a typical one, in which each has the same say."""
    logs = pd.DataFrame(np.log1p(np.maximum(articles.T, 0)))
    return np.asarray(np.expm1((logs - logs.median()).mean(axis=1) + _POOLED_LEVEL))


def forecast_each(run: Run, finish: Callable[[Run], object], progress: Progress) -> dict[str, Floats]:
    """`Forecast.places` at the last origin. A series with no value on that day has NaN."""
    dataset, schedule, found = run.dataset, run.schedule, dict[str, Floats]()
    same = {"horizon": schedule.horizon, "replicates": schedule.replicates}
    settings, view = change_settings(run.settings, _ALONE | same), dataset.as_of(schedule.free_from)
    for place, (name, values) in enumerate(zip(dataset.place_ids, view.place_values, strict=True)):
        progress.report(f"Forecasting {name}, {place + 1} of {len(dataset.place_ids)}")
        if np.isnan(values[-1]):
            continue
        observed = view.observed.assign(value=values)
        if dataset.domain.name == "attention" and RELATED not in observed:
            observed[RELATED] = pooled_views(np.delete(view.place_values, place, axis=0))
        alone = replace(view, observed=observed, stored_observations=None, places=None)
        # Nobody sees this run, so its days before the warm-up need not be drawn.
        planned = replace(plan(alone, settings), first_day=max(schedule.free_from - LOOKBACK, 0))
        clusters = [(0, run.clustering_on(schedule.free_from + 1))]
        finish(own := Run(alone, settings, clusterings=clusters, planned=planned))
        for target, rows in own.forecasts[-1].quantiles.items():
            if not target.startswith("count:"):
                shape = (len(rows), len(dataset.place_ids), rows.shape[1])
                found.setdefault(target, np.full(shape, np.nan))[:, place] = rows
    return found
