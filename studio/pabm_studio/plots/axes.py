"""Axes of dates and of quantities."""

import math

import pandas as pd

from pabm_studio.common.wording import compact, short_date
from pabm_studio.plots.chart import Calendar

Ticks = list[tuple[float, str]]

_YEAR = 250
"""Rows, in a market as elsewhere."""
_PIXELS_PER_DATE = 56
_PIXELS_PER_VALUE = 24


def date_ticks(calendar: Calendar, first: float, last: float, pixels: float) -> Ticks:
    """On days, weeks or months, whichever fits. A day's place is its row, so weekends leave no gap."""
    room = max(int(pixels // _PIXELS_PER_DATE), 1)
    for starts in calendar.period_starts:
        days = starts[(starts >= first) & (starts <= last)]
        if len(days) <= 2 * room:
            break
    label = short_date if last - first < _YEAR else _month
    return [(day, label(calendar.dates[day])) for day in days[:: math.ceil(len(days) / room) or 1].tolist()]


def _month(when: pd.Timestamp) -> str:
    return f"{when:%b %Y}"


def value_ticks(low: float, high: float, pixels: float, log: bool) -> Ticks:
    """With `log`, the range and the places are powers of ten."""
    room = max(int(pixels // _PIXELS_PER_VALUE), 2)
    if log and high - low > 1.2:
        powers = range(math.ceil(low), math.floor(high) + 1, math.ceil((high - low) / room))
        return [(power, compact(10.0**power)) for power in powers]
    if log:
        plain = value_ticks(10**low, 10**high, pixels, log=False)
        return [(math.log10(value), text) for value, text in plain]
    rough = (high - low) / min(room, 8)
    power = 10.0 ** math.floor(math.log10(rough))
    step = next(power * factor for factor in (1, 2, 2.5, 5, 10) if power * factor >= rough)
    counts = range(math.ceil(low / step), math.floor(high / step) + 1)
    return [(count * step, compact(count * step)) for count in counts]
