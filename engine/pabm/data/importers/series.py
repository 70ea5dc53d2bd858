"""A series: daily or weekly counts, an index's closes, or a measure of attention."""

import re
from functools import partial
from pathlib import Path

import pandas as pd

from pabm.data.importers import checks
from pabm.data.importers.notes import Notes
from pabm.data.importers.options import ImportOptions
from pabm.data.importers.reading import Reading
from pabm.data.importers.roles import ROLES, ask_for_column, chosen_columns, find_role
from pabm.data.importers.shapes import ISO_WEEK, by_rows, date_column, numeric_columns
from pabm.data.importers.span import dates_in, require_few_days, selected_rows, within
from pabm.data.importers.weeks import on_calendar, settle_interval
from pabm.data.tables.dates import holds_dates
from pabm.data.tables.numbers import holds_numbers, read_numbers
from pabm.data.tables.table import OpenQuestion, Table, header_key, listed, more_like_it, quoted
from pabm.errors import InputError

RELATIVE_INDEX = "relative index (0 to 100)"
_UNITS = {"epidemic": "new cases", "finance": "close"}
_FEW_ROWS = 20
_BELOW_ONE = 0.5


def read_series(table: Table, options: ImportOptions) -> Reading:
    table, notes = by_rows(selected_rows(table, options)), Notes()
    roles = series_columns(table, options, notes)
    months = table.sample(roles.get("date") or table.columns[0], 20).str.fullmatch(r"\d{4}-(0[1-9]|1[0-2])")
    if len(months) and months.all():
        raise InputError(f"The rows of {table.name} seem to be months. Export daily or weekly data.")
    for role, what in (("date", "the dates"), ("value", "the values")):
        if not roles.get(role):
            raise ask_for_column(table, role, what, numeric_columns(table) if role == "value" else ())
    if roles["date"] == ISO_WEEK:
        notes.append("Week numbers are read as ISO weeks, which run from Monday to Sunday.")
    rows, options = dated_values(table, roles, options, notes)
    if {"article", "granularity", "timestamp", "views"} <= set(table.columns):
        rows = rows.asfreq("D", fill_value=0)  # Wikimedia leaves out the days with no views
    if options.cumulative and options.domain == "finance":
        raise OpenQuestion("Prices are not a running total.", "cumulative", "Leave out --cumulative.")
    observed = (_trading_days if options.domain == "finance" else _every_day)(rows, table, options, notes)
    require_few_days(observed.index, table.name)
    checks.warn(observed["value"], roles["value"], options, notes)
    unit = _UNITS.get(options.domain) or _attention_unit(table, roles["value"], notes)
    return Reading(options.changed(columns=roles), observed, notes, unit)


def series_columns(table: Table, options: ImportOptions, notes: Notes) -> dict[str, str]:
    roles = chosen_columns(table, options.columns)
    if "date" not in roles and (found := date_column(table)):
        roles["date"] = found
    suits = partial(holds_numbers, table)
    if "value" not in roles:
        numeric = [column for column in numeric_columns(table) if column not in roles.values()]
        found = find_role(table, f"value:{options.domain}", roles.values(), suits)
        found = found or next(
            (c for c in numeric if options.domain == "finance" and c.startswith("Close ")), None
        )
        # The columns of an attention export are topics, all of one kind.
        if found is None and numeric and (len(numeric) == 1 or options.domain == "attention"):
            found = numeric[0]
        if found is not None:
            roles["value"] = found
            if others := [column for column in numeric if column != found]:
                notes.append(
                    f"The values are those of {found!r}. The file also has {listed(map(repr, others), 5)}."
                )
    for role in ROLES["series"][2:]:
        if role not in roles and (found := find_role(table, role, roles.values(), suits)):
            roles[role] = found
    return roles


def dated_values(
    table: Table, roles: dict[str, str], options: ImportOptions, notes: Notes
) -> tuple[pd.DataFrame, ImportOptions]:
    """One row a date, in order: the file's `row`, then a column for each role. Settles order and interval."""
    dates = dates_in(table, [roles["date"]], options)
    days = dates.columns[roles["date"]]
    notes.rows("Skipped for want of a date", days.isna(), table.cells[roles["date"]])
    table, days = table.with_cells(table.cells[days.notna()]), days.dropna()
    counts = options.domain != "finance"
    columns = {role: column for role, column in roles.items() if role != "date" and column}
    values = pd.DataFrame(
        {
            role: _numbers(table, column, counts and role == "value", options, notes)
            for role, column in columns.items()
        }
    )
    rows = _one_row_a_date(values, days, table, options, notes)
    options = options.changed(date_format=options.date_format or dates.order)
    return rows, settle_interval(rows.index, roles["date"], table.name, options, notes)


def _numbers(table: Table, column: str, whole: bool, options: ImportOptions, notes: Notes) -> pd.Series:
    values, text = read_numbers(table, column, options.decimal_mark, whole), table.text(column)
    small = text.str.fullmatch("< ?1")
    if small.any():
        notes.append(f"'<1' under {column!r} is read as {_BELOW_ONE}, in {small.sum():,} of the rows.")
    values = values.mask(small, _BELOW_ONE)
    unread = values.isna() & text.notna()
    if unread.any() and (values.isna().all() or unread.sum() > max(3, 0.3 * text.count())):
        problem = (
            f"{table.name}, row {unread.idxmax()}, column {column!r}: {quoted(text[unread].iloc[0])} is "
            f"not a number.{more_like_it(unread.sum() - 1)}"
        )
        raise OpenQuestion(problem, "columns", "Check the column, or name the decimal mark with --decimal.")
    notes.rows(f"Not numbers, so unknown under {column!r}", unread, text)
    return values


def _one_row_a_date(
    values: pd.DataFrame, days: pd.Series, table: Table, options: ImportOptions, notes: Notes
) -> pd.DataFrame:
    by_date = values.assign(row=values.index).groupby(days.rename("date"))
    rows = by_date.first()
    if options.sum_rows and "value" in rows:
        # One group's blank makes the total unknown.
        return rows.assign(value=by_date["value"].sum(skipna=False))
    repeated = days.duplicated()
    if repeated.any():
        _refuse_groups(table, days, values)
        differ = by_date[list(values)].nunique() > 1
        notes.rows("Skipped as repeated dates", repeated, days)
        notes.tally("Dates repeated with different values, so unknown", rows.index[differ.any(axis=1)])
        rows[list(values)] = rows[list(values)].mask(differ)
    return rows


def _refuse_groups(table: Table, days: pd.Series, values: pd.DataFrame) -> None:
    """Dates that repeat throughout are those of several places, ages or hours."""
    distinct = ~values.assign(date=days).duplicated()
    if days[distinct].duplicated().sum() <= max(1, 0.1 * days.nunique()):
        return
    for column in table.columns[:40]:
        text = table.text(column)
        if (
            not (holds_numbers(table, column) or holds_dates(table, column))
            and text.groupby(days).nunique().max() > 1
        ):
            groups = list(text.dropna().unique())
            problem = f"{table.name} has several rows a date, for {column!r}: {listed(groups)}."
            fix = f"Choose one, as --select {f'{column}={groups[0]}'!r}, or add them up with --sum-rows."
            raise OpenQuestion(problem, "select", fix, [f"{column}={group}" for group in groups[:500]])
    day = days[days.duplicated()].iloc[0]
    problem = f"{table.name} has several rows a date, such as rows {listed(days.index[days == day])}."
    fix = "Add them up with --sum-rows, choose with --select, or use `pabm import cases` for a line list."
    raise OpenQuestion(problem, "sum_rows", fix)


def _chosen(rows: pd.DataFrame, table: Table, options: ImportOptions, notes: Notes) -> pd.DataFrame:
    """The rows within the chosen dates, without a long blank stretch before the first value."""
    begun = rows["value"].notna().cummax()
    if begun.any() and (~begun).sum() > _FEW_ROWS:
        notes.append(f"The {(~begun).sum():,} rows before the first value are left out.")
        rows = rows[begun]
    inside = within(rows.index.to_series(index=rows["row"]), options, table.name).to_numpy()
    if (~inside).sum() > _FEW_ROWS:
        notes.append(f"{(~inside).sum():,} rows outside the chosen dates are left out.")
    else:
        notes.days("Left out as outside the chosen dates", rows.index[~inside])
    rows = rows[inside]
    if not rows["value"].notna().any():
        raise InputError(
            f"{table.name} has no usable value on the chosen dates. Check the column and the dates."
        )
    return rows.drop(columns="row")


def _trading_days(rows: pd.DataFrame, table: Table, options: ImportOptions, notes: Notes) -> pd.DataFrame:
    if options.interval == "week":
        raise InputError(
            f"A market is simulated by trading day. Export daily closes, in place of {table.name}."
        )
    rows = _chosen(rows, table, options, notes)
    wrong = rows["value"] <= 0
    if wrong.mean() > 0.1:
        problem = f"{table.name} has {wrong.sum():,} values of zero or less, so they are not prices."
        raise OpenQuestion(problem, "columns", "Name the closing prices with --column value=HEADER.")
    notes.tally("Left out as not prices above zero", rows.index[wrong])
    notes.days("Days with no close, taken as holidays", rows.index[rows["value"].isna()])
    return rows[rows["value"] > 0]


def _every_day(rows: pd.DataFrame, table: Table, options: ImportOptions, notes: Notes) -> pd.DataFrame:
    weekly_rows = options.week_date is not None
    if options.cumulative:
        # A total that follows a gap holds several days' cases, so that day is unknown too.
        totals = rows["value"].dropna()
        follows = totals.index.to_series().diff().dt.days.fillna(0) <= (7 if weekly_rows else 1)
        rows = rows.assign(value=totals.diff().fillna(totals).where(follows))
    rows = _chosen(rows, table, options, notes)
    negative = rows["value"][rows["value"] < 0]
    shown = pd.Index([f"{value:.10g} on {day:%Y-%m-%d}" for day, value in negative.items()])
    notes.tally("Negative values, probably corrections, so unknown", shown)
    return on_calendar(rows.assign(value=rows["value"].mask(rows["value"] < 0)), options, notes)


def _attention_unit(table: Table, column: str, notes: Notes) -> str:
    titled = any(re.match("(cat[eé]gor|kategor)[^:]*:", title.lower()) for title in table.titles)
    named = re.match("multitimeline|time_series_|.*trends", Path(table.name).name.lower())
    if titled or named or re.search(r": \(.+\)$", column) or table.find(["isPartial"]):
        notes.append(
            "Google Trends values are a relative index, where 100 is the export's peak, and not counts."
        )
        return RELATIVE_INDEX
    is_views = "view" in header_key(column) or "views" in Path(table.name).name.lower()
    return "views" if is_views else "signal"
