"""Forecasts in the forecast hubs' layout."""

from collections.abc import Sequence

import pandas as pd

from pabm.data.dataset import Dataset
from pabm.domains.series import WEEK
from pabm.simulation.records import QUANTILES, Forecast

HUB_COLUMNS = (
    "model_id",
    "reference_date",
    "target",
    "horizon",
    "target_end_date",
    "location",
    "output_type",
    "output_type_id",
    "value",
)


def hub_rows(dataset: Dataset, model_id: str, forecasts: Sequence[Forecast]) -> pd.DataFrame:
    """Horizons count days, so a week's total has horizon 7."""
    dates = dataset.dates(max((forecast.origin for forecast in forecasts), default=0) + WEEK + 1).date
    place, levels = dataset.info.place or dataset.info.name, [f"{level:g}" for level in QUANTILES]
    rows = []
    for forecast in forecasts:
        origin = forecast.origin
        kinds = (
            ("quantile", levels, forecast.quantiles),
            ("pmf", dataset.domain.state_names, forecast.probabilities),
        )
        for kind, labels, targets in kinds:
            for target, days in targets.items():
                if not _is_published(dataset, target):
                    continue
                for horizon, values in enumerate(days.tolist(), WEEK if _is_weekly(target) else 1):
                    head = (model_id, dates[origin], target, horizon, dates[origin + horizon], place, kind)
                    rows += [(*head, label, value) for label, value in zip(labels, values, strict=True)]
    return pd.DataFrame(rows, columns=HUB_COLUMNS)


def _is_weekly(target: str) -> bool:
    return target.endswith("_week") and not target.startswith("count:")


def _is_published(dataset: Dataset, target: str) -> bool:
    """A cohort's case counts say nothing of the place's, and weekly data says nothing of single days."""
    if target.startswith("count:"):
        return True
    return not dataset.info.reconstruction and (dataset.info.interval == "day" or _is_weekly(target))
