"""Telling weekly rows from daily ones, and laying either on the calendar."""

import re

import pandas as pd

from pabm.data.importers.notes import Notes
from pabm.data.importers.options import ImportOptions
from pabm.data.tables.table import OpenQuestion, header_key
from pabm.errors import InputError

_REST_OF_WEEK = pd.Timedelta(days=6)
_ENDING = re.compile("(^|week|wk|wochen?|period|date)end|end(date|ing)|^(to|we)$")


def settle_interval(
    dates: pd.DatetimeIndex, header: str, name: str, options: ImportOptions, notes: Notes
) -> ImportOptions:
    """Afterwards `interval` is set, and `week_date` is set exactly if the rows are weeks."""
    gaps = (dates[1:] - dates[:-1]).days.to_series(index=dates[1:])
    usual = gaps.median() if len(gaps) else 7 if options.interval == "week" else 1
    if len(gaps) > 1 and (usual >= 28 or gaps.min() > 7):
        raise InputError(f"The rows of {name} are about {usual:.0f} days apart. Export daily or weekly data.")
    if not (usual >= 6 and (len(gaps) > 1 or usual == 7)):
        weekly = (gaps == 7).rolling(4).sum() == 4
        if weekly.any() and options.domain == "epidemic":
            notes.append(
                f"Some rows are a week apart, as around {weekly.idxmax():%Y-%m-%d}. If those hold weekly "
                "totals, import the daily and the weekly stretch separately."
            )
        return options.changed(interval=options.interval or "day", week_date=None)
    if options.interval == "day":
        problem = f"The rows of {name} are a week apart, so they cannot be read as days."
        raise OpenQuestion(problem, "interval", "Use --interval week.")
    if (uneven := gaps[gaps % 7 != 0]).size:
        raise InputError(
            f"The rows of {name} are weekly, but {uneven.index[0]:%Y-%m-%d} comes {uneven.iloc[0]} days "
            "after the row before. Date every week by the same weekday."
        )
    week_date = options.week_date or ("last" if _ENDING.search(header_key(header)) else "first")
    notes.append(f"The rows are weeks, each dated by its {week_date} day (--week-date). Fits go by week.")
    return options.changed(interval="week", week_date=week_date)


def at_week_ends(rows: pd.DataFrame, options: ImportOptions) -> pd.DataFrame:
    """A week's value is known only on its last day."""
    return rows.set_axis(rows.index + _REST_OF_WEEK) if options.week_date == "first" else rows


def on_calendar(rows: pd.DataFrame, options: ImportOptions, notes: Notes) -> pd.DataFrame:
    """A row for every day. With weekly data, only each week's last day has a value."""
    rows = at_week_ends(rows, options)
    first = rows.index[0] - _REST_OF_WEEK if options.week_date else rows.index[0]
    observed = rows.reindex(pd.date_range(first, rows.index[-1], name="date", unit="us"))
    if options.interval != "week":
        notes.days(
            "Days with no value, which are unknown and not zero", observed.index[observed["value"].isna()]
        )
        return observed
    if options.week_date is None:
        if len(observed) < 7:
            raise OpenQuestion("There is less than a week of data.", "interval", "Use --interval day.")
        how = "sum" if options.domain == "epidemic" else "mean"
        notes.append(f"Each whole week's days are joined into their {how}.")
        observed = observed.iloc[: len(observed) // 7 * 7]
        weeks = observed["value"].groupby(pd.RangeIndex(len(observed)) // 7).agg(how, skipna=False)
        observed = observed.assign(value=weeks.set_axis(observed.index[6::7]))
    weeks = observed["value"].iloc[6::7]
    notes.tally(
        "Weeks with no value, which are unknown and not zero", weeks.index[weeks.isna()], "those ending "
    )
    return observed
