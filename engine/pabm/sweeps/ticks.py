"""Puts a sweep's values, of whatever type, along a figure's axis."""

import textwrap
from datetime import date
from typing import Any

import numpy as np
import pandas as pd
from matplotlib import dates as calendar
from matplotlib.axis import Axis
from matplotlib.ticker import MaxNLocator

from pabm.arrays import Floats

MOST_TICKS = 12


def place(values: pd.Series, axis: Axis) -> Floats:
    """Numbers and dates stand at their values, and anything else in the order given."""
    places: Any
    if isinstance(values.iloc[0], date):
        places = calendar.date2num(list(values))  # type: ignore[no-untyped-call]
        date_ticks(axis)
    elif values.dtype.kind in "if":
        places = values
        axis.set_major_locator(MaxNLocator(6, integer=values.dtype.kind == "i", steps=[1, 2, 5, 10]))
    else:
        places, names = pd.factorize(values, use_na_sentinel=False)
        name_ticks(axis, list(names))
        axis.axes.update_datalim([(-0.4, 0), (len(names) - 0.6, 0)], axis is axis.axes.xaxis, False)
    return np.asarray(places, float)


def ordered(values: pd.Series) -> list[Any]:
    distinct = list(values.unique())
    return distinct if any(isinstance(value, str) for value in distinct) else sorted(distinct)


def date_ticks(axis: Any) -> None:
    locator = calendar.AutoDateLocator(minticks=2, maxticks=6)  # type: ignore[no-untyped-call]
    axis.set_major_locator(locator)
    axis.set_major_formatter(calendar.DateFormatter("%d %b\n%Y"))  # type: ignore[no-untyped-call]


def name_ticks(axis: Axis, names: list[Any]) -> None:
    places = range(0, len(names), -(-len(names) // MOST_TICKS))
    axis.set_ticks(places, [plain(names[index]) for index in places])


def plain(value: object) -> str:
    """A dollar sign in a user's text is not mathematics."""
    text = f"{value:.5g}" if isinstance(value, float) else str(value)
    return textwrap.shorten(text, 60, placeholder="…").replace("$", r"\$")
