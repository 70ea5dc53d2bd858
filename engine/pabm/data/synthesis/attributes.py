"""Agents' attributes of any kind, as numbers on one scale."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from pabm.arrays import Floats

_MAX_FEATURES = 64
_MAX_CATEGORIES = 8
_RAREST_CATEGORY = 0.02
_OUTLIER = 4.0
_LARGEST = 1e100


@dataclass(frozen=True)
class Feature:
    column: str
    category: str | None = None
    """The value that it marks, for a column of text."""


def numbers_in(column: pd.Series) -> Floats:
    """[agents] with NaN for all that is not a number, or is too large to square."""
    values = pd.to_numeric(column, errors="coerce").to_numpy(float, na_value=np.nan)
    return np.where(np.abs(values) < _LARGEST, values, np.nan)


def standard_scores(values: Floats) -> Floats:
    """Against the mean and spread of the whole array. A missing value counts as the mean."""
    known = values[np.isfinite(values)]
    if len(known) == 0 or known.min() == known.max():
        return np.zeros(values.shape, np.float32)
    scores = np.nan_to_num((values - known.mean()) / known.std())
    return np.asarray(scores.clip(-_OUTLIER, _OUTLIER), np.float32)


def encode_attributes(agents: pd.DataFrame) -> tuple[Floats, list[Feature]]:
    """[agents, features] centred: a score per numeric column and a marker per common category.

    Ids, dates, constants and rare values say nothing about a kind of agent, and are left out.
    """
    columns: list[Floats] = []
    features: list[Feature] = []
    for name, column in agents.items():
        if name == "agent" or len(columns) >= _MAX_FEATURES or column.dtype.kind in "Mm":
            continue
        for category, values in _encode(column):
            if values.any():
                columns.append(values)
                features.append(Feature(str(name), category))
    return np.column_stack(columns) if columns else np.zeros((len(agents), 0), np.float32), features


def _encode(column: pd.Series) -> list[tuple[str | None, Floats]]:
    if column.dtype.kind in "iuf":
        return [(None, standard_scores(numbers_in(column)))]
    codes, values = pd.factorize(column)
    counts = np.bincount(codes[codes >= 0], minlength=len(values))
    common = np.argsort(-counts, kind="stable")[:_MAX_CATEGORIES]
    common = common[counts[common] >= max(2, _RAREST_CATEGORY * len(column))]
    # Two categories then lie as far apart as two standard deviations of a number.
    return [
        (str(values[code]), (np.sqrt(2) * ((codes == code) - counts[code] / len(column))).astype(np.float32))
        for code in common
    ]
