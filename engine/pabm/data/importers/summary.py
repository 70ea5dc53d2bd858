"""An import's result in one sentence, by which a user can check it."""

import pandas as pd

from pabm.data.dataset import Dataset
from pabm.data.tables.table import counted


def summary(dataset: Dataset) -> str:
    population = f"{counted(dataset.size, 'agent')} and {counted(len(dataset.network), 'contact')}"
    if not dataset.days:
        return f"{population}, with no observations."
    return f"{describe_series(dataset.observed['value'], dataset.info.unit)}; {population}."


def describe_series(values: pd.Series, unit: str) -> str:
    known = values.dropna()
    span = f"{counted(len(values), 'day')} from {values.index[0]:%Y-%m-%d} to {values.index[-1]:%Y-%m-%d}"
    if known.empty:
        return span
    if unit == "close":
        return f"{span}, closing from {known.iloc[0]:,.6g} to {known.iloc[-1]:,.6g}"
    peak = f"a peak of {known.max():,.10g} on {known.idxmax():%Y-%m-%d}"
    return (
        f"{span}, with {known.sum():,.10g} cases and {peak}"
        if unit == "new cases"
        else f"{span}, with {peak}"
    )
