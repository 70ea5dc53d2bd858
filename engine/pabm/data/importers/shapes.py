"""The shapes in which series come, brought to one: a column of dates, and a column for each series."""

import re
from functools import partial

import numpy as np
import pandas as pd

from pabm.data.importers.roles import find_role
from pabm.data.tables.dates import holds_dates
from pabm.data.tables.header import unique_names
from pabm.data.tables.numbers import holds_numbers
from pabm.data.tables.spellings import is_date
from pabm.data.tables.table import Table, header_key

ISO_WEEK = "ISO week"
"""The header of the dates that are made from week numbers."""
_DATE_PARTS = (
    ["year", "iso year", "jahr", "meldejahr"],
    ["month", "monat"],
    ["day", "tag"],
    [
        "week",
        "week number",
        "iso week",
        "year week",
        "calendar week",
        "woche",
        "kalenderwoche",
        "meldewoche",
        "kw",
    ],
)
_YEAR_AND_WEEK = r"^((?:19|20)[0-9]{2})[-/]?([0-5][0-9])$"
_LABELS = {
    header_key(name) for names in (*_DATE_PARTS, ["id", "row", "row id", "unnamed: 0"]) for name in names
}


def by_rows(table: Table) -> Table:
    """A table with a column a day, turned to a row a day. Its series are named by their rows' labels."""
    days = [column for column in table.columns if is_date(re.sub(r"^X(?=\d)", "", column))]
    if len(days) < 3 or 2 * len(days) <= len(table.columns):
        return _with_one_date(table)
    labels = [c for c in table.columns if c not in set(days) and not holds_numbers(table, c)]
    names = [
        " / ".join(dict.fromkeys(c for c in row if isinstance(c, str)))
        for row in table.cells[labels].to_numpy()
    ]
    values = np.vstack([[day.removeprefix("X") for day in days], table.cells[days].to_numpy(object)])
    turned = pd.DataFrame(values.T, pd.RangeIndex(1, len(days) + 1), unique_names(["date", *names]), "str")
    return table.with_cells(turned)


def numeric_columns(table: Table) -> list[str]:
    """Those that may be a series: no dates, parts of dates, ids or row numbers."""
    return [
        column
        for column in table.columns[:40]
        if holds_numbers(table, column) and not (holds_dates(table, column) or _labels_rows(table, column))
    ]


def date_column(table: Table) -> str | None:
    is_dated = partial(holds_dates, table)
    dated = find_role(table, "date", suits=is_dated) or next(filter(is_dated, table.columns[:40]), None)
    return dated or find_role(table, "date")


def _labels_rows(table: Table, column: str) -> bool:
    # pandas and R save their row numbers first, under an empty header.
    return header_key(column) in _LABELS or (table.has_header and column == "column 1")


def _with_one_date(table: Table) -> Table:
    """A year, month and day, or a year and its week, as one column of dates."""
    year, month, day, week = (table.find(names) for names in _DATE_PARTS)
    if not (week or (year and month and day)) or any(holds_dates(table, c) for c in table.columns[:40]):
        return table
    if year and month and day:
        dates = table.text(year) + "-" + table.text(month) + "-" + table.text(day)
        return table.with_cells(table.cells.drop(columns=[year, month, day]).assign(date=dates))
    assert week is not None
    if table.sample(week, 1).str.fullmatch(_YEAR_AND_WEEK).any():
        weeks = table.text(week).str.replace(_YEAR_AND_WEEK, r"\1-W\2", regex=True)
    elif year:
        weeks = table.text(year) + "-W" + table.text(week)
    else:
        return table
    others = table.cells.drop(columns=[part for part in (year, week) if part])
    return table.with_cells(others.assign(**{ISO_WEEK: weeks}))
