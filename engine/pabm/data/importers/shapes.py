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
from pabm.data.tables.table import Table

_DATE_PARTS = (["year", "jahr"], ["month", "monat"], ["day", "tag"], ["week", "week number", "woche", "kw"])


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


def numeric_columns(table: Table, most: int = 40) -> list[str]:
    return [c for c in table.columns[:most] if holds_numbers(table, c) and not holds_dates(table, c)]


def date_column(table: Table) -> str | None:
    is_dated = partial(holds_dates, table)
    dated = find_role(table, "date", suits=is_dated) or next(filter(is_dated, table.columns[:40]), None)
    return dated or find_role(table, "date")


def _with_one_date(table: Table) -> Table:
    """Year, month and day in three columns, or a year and its ISO week in two, as one date."""
    year, month, day, week = (table.find(names) for names in _DATE_PARTS)
    if (
        year is None
        or not (week or (month and day))
        or any(holds_dates(table, c) for c in table.columns[:40])
    ):
        return table
    if month and day:
        parts, name, dates = (
            [year, month, day],
            "date",
            table.text(year) + "-" + table.text(month) + "-" + table.text(day),
        )
    else:
        assert week is not None
        parts, name, dates = [year, week], "ISO week", table.text(year) + "-W" + table.text(week)
    return table.with_cells(table.cells.drop(columns=parts).assign(**{name: dates}))
