"""A line list: one row for each case."""

import re
from functools import partial

import numpy as np
import pandas as pd

from pabm.data.importers.attributes import identifiers, known_when_reported, read_attributes
from pabm.data.importers.checks import warn_of_counts
from pabm.data.importers.links import trace_links
from pabm.data.importers.notes import Notes
from pabm.data.importers.options import ImportOptions
from pabm.data.importers.reading import Reading
from pabm.data.importers.roles import ask_for_column, chosen_columns, find_role
from pabm.data.importers.span import dates_in, main_stretch, require_few_days, selected_rows, within
from pabm.data.tables.dates import DATE_TYPE, holds_dates
from pabm.data.tables.numbers import holds_numbers
from pabm.data.tables.table import OpenQuestion, Table, header_key

_DATE_ROLES = ("confirmed", "onset", "recovered", "died", "reported")
_DEAD = "dea[dt]|die[ds]|deceas|fatal|verstorben|fallecid|d[eé]c[eé]d|[oó]bito"
_YES = ["true", "yes", "y", "t", "x", "1", "wahr", "ja", "oui", "vrai", "si", "sí", "verdadero"]
_LONGEST_QUIET_END = pd.Timedelta(days=21)


def read_cases(table: Table, options: ImportOptions) -> Reading:
    table, notes = selected_rows(table, options), Notes()
    roles = case_columns(table, options)
    if not roles.get("confirmed"):
        raise ask_for_column(table, "confirmed", "the day on which a case was confirmed")
    dated = {role: roles[role] for role in _DATE_ROLES if roles.get(role)}
    dates = dates_in(table, list(dated.values()), options)
    every = pd.DataFrame({role: dates.columns[column] for role, column in dated.items()})
    _refuse_counts(table, roles, every["confirmed"], options)
    for role, column in list(dated.items())[1:]:
        unread = every[role].isna() & table.text(column).notna()
        notes.rows(f"Not dates, so left empty under {column!r}", unread, table.cells[column])
    notes.rows("Skipped for want of a date", every["confirmed"].isna(), table.cells[roles["confirmed"]])
    every = _distinct_cases(table, every.dropna(subset="confirmed"), roles.get("id"), notes)

    chosen, days = _chosen_cases(every, options, table.name, notes)
    table = table.with_cells(table.cells.loc[chosen.index])
    cases = _with_outcomes(chosen, table, roles, options, notes)
    spare = known_when_reported(table, [name for name in table.columns if name not in roles.values()], notes)
    cases = cases.assign(**read_attributes(table, spare, roles, options.decimal_mark, notes))
    cells = [table.text(roles[role]) if roles.get(role) else None for role in ("infector", "cluster")]
    links = trace_links(cases, cells[0], cells[1], every["case"].drop(chosen.index), notes)
    counts = cases["confirmed"].value_counts().reindex(days, fill_value=0).astype(float)

    if not options.cohort:
        warn_of_counts(counts, options, notes)
    disease = options.disease
    if roles["confirmed"] == roles.get("onset"):
        notes.append(f"There is no confirmation date, so cases count from their onset, {roles['onset']!r}.")
        disease = disease.model_copy(update={"reporting_delay_days": disease.reporting_delay_days or 0.0})
    if not roles.get("recovered"):
        notes.append("There is no recovery date, so cases recover after the infectious period, a setting.")
    settled = options.changed(columns=roles, date_format=options.date_format or dates.order, disease=disease)
    observed = pd.DataFrame({"value": counts.to_numpy()}, days)
    return Reading(settled, observed, notes, "new cases", cases.reset_index(drop=True), links)


def case_columns(table: Table, options: ImportOptions) -> dict[str, str]:
    """The user's columns, then the usual headers. A column of yes and no for deaths is an outcome."""
    roles = chosen_columns(table, options.columns)
    if date := roles.pop("date", None):
        roles.setdefault("confirmed", date)
    is_dated = partial(holds_dates, table)
    if roles.get("died") and not (is_dated(roles["died"]) or _holds_day_numbers(table, roles["died"])):
        roles["outcome"] = roles.pop("died")
    for role in (*_DATE_ROLES, "id", "infector", "cluster", "outcome", "age", "sex"):
        suits = (
            (lambda column: is_dated(column) or _holds_day_numbers(table, column))
            if role in _DATE_ROLES
            else (lambda column: not is_dated(column))
        )
        if role not in roles and (found := find_role(table, role, roles.values(), suits)):
            roles[role] = found
    free = [column for column in table.columns if column not in roles.values() and is_dated(column)]
    if "confirmed" not in roles and (roles.get("onset") or len(free) == 1):
        roles["confirmed"] = roles.get("onset") or free[0]
    return roles


def looks_like_counts(table: Table, roles: dict[str, str], dates: pd.Series) -> str | None:
    """The column of counts, if the rows are days and not cases."""
    names = ("value:epidemic", "value:finance", "value:attention")
    found = (find_role(table, name, roles.values(), partial(holds_numbers, table)) for name in names)
    column = next(filter(None, found), None)
    about_people = any(roles.get(role) for role in ("id", "infector", "onset", "recovered", "died"))
    if column is None and len(table.columns) == 2 and not about_people and dates.dropna().is_unique:
        column = next((c for c in table.columns if c not in roles.values() and holds_numbers(table, c)), None)
    if column is None or about_people or table.text(column).dropna().isin(["1"]).all():
        return None
    return column


def _holds_day_numbers(table: Table, column: str) -> bool:
    sample = table.sample(column, 20)
    return bool(len(sample) and sample.str.fullmatch(r"[34][0-9]{4}([.,][0-9]+)?|1[0-9]{9}([0-9]{3})?").all())


def _refuse_counts(table: Table, roles: dict[str, str], dates: pd.Series, options: ImportOptions) -> None:
    if "id" not in options.columns and (column := looks_like_counts(table, roles, dates)):
        raise OpenQuestion(
            f"{table.name} seems to hold counts, under {column!r}, and not a row for each case.",
            "kind",
            "Use `pabm import series --domain epidemic`. If each row is one case, add --column id=",
        )


def _distinct_cases(table: Table, dates: pd.DataFrame, column: str | None, notes: Notes) -> pd.DataFrame:
    """In the order in which they became known. Of rows that share an id, the earliest stands."""
    known_from = dates[[role for role in ("confirmed", "reported") if role in dates]].max(axis=1)
    cases = dates.assign(known_from=known_from).sort_values("known_from", kind="stable")
    ids = (
        identifiers(table.text(column)).loc[cases.index]
        if column
        else pd.Series(index=cases.index, dtype="str")
    )
    repeated = ids.duplicated() & ids.notna() if ids.nunique() < ids.count() else pd.Series(False, ids.index)
    if repeated.sum() > max(10, 0.3 * len(ids)):
        problem = f"{table.name} repeats an id under {column!r} in {repeated.sum():,} of {len(ids):,} rows."
        raise OpenQuestion(
            problem, "columns", "Name the ids with --column id=HEADER, or none with --column id="
        )
    notes.rows("Skipped as duplicate ids", repeated, ids)
    if ids.hasnans:
        if column:
            notes.rows("Cases with no id, which were given one", ids.isna())
        numbers = pd.Series(np.arange(1, len(ids) + 1), ids.index).astype("str")
        ids = ids.fillna("unnamed " + numbers if column else numbers)
        repeated = ids.duplicated()
    return cases.assign(case=ids)[~repeated]


def _chosen_cases(
    every: pd.DataFrame, options: ImportOptions, name: str, notes: Notes
) -> tuple[pd.DataFrame, pd.DatetimeIndex]:
    confirmed = every["confirmed"]
    inside = within(confirmed, options, name)
    notes.rows("Left out as outside the chosen dates", ~inside, confirmed)
    first, last = pd.Timestamp(options.start or confirmed[inside].min()), confirmed[inside].max()
    if options.end is not None and (end := pd.Timestamp(options.end)) > last:
        # Days after the last case are zeros only if the file may be taken to cover them.
        if end - last <= _LONGEST_QUIET_END or main_stretch(confirmed)[1] > end:
            notes.append(
                f"The days after the last case, of {last:%Y-%m-%d}, count as zeros up to {options.end}."
            )
            last = end
        else:
            notes.append(
                f"The dataset ends with the last case, on {last:%Y-%m-%d}, well before {options.end}."
            )
    days = pd.date_range(first, last, name="date", unit="us")
    require_few_days(days, name)
    chosen = every[inside & (every["known_from"] <= last)] if options.end else every[inside]
    if options.cohort is not None:
        if options.cohort > len(chosen):
            problem = (
                f"{name} has only {len(chosen):,} usable cases, too few for a cohort of {options.cohort:,}."
            )
            raise OpenQuestion(problem, "cohort", "Lower --cohort.")
        chosen = chosen[chosen.index <= np.sort(chosen.index)[options.cohort - 1]]
    return chosen, days


def _with_outcomes(
    chosen: pd.DataFrame, table: Table, roles: dict[str, str], options: ImportOptions, notes: Notes
) -> pd.DataFrame:
    """The engine's columns, with at most one outcome a case and none before its confirmation."""
    never = pd.Series(pd.NaT, chosen.index, DATE_TYPE)
    confirmed = chosen["confirmed"]
    onset, recovered, died = (chosen.get(role, never) for role in ("onset", "recovered", "died"))
    if column := roles.get("outcome"):
        said = table.text(column).str.lower()
        dead = said.str.contains(_DEAD) & ~said.str.match("no")
        if (
            re.search(_DEAD, header_key(column))
            or column in chosen_columns(table, {"died": options.columns.get("died", "")}).values()
        ):
            dead |= said.isin(_YES)
        died, recovered = died.fillna(recovered.where(dead)), recovered.mask(dead)
        notes.rows("Deaths with no date, which the engine cannot place", dead & died.isna())
    notes.rows("Onset after confirmation, onset left out", onset > confirmed)
    notes.rows("Recovery before confirmation, recovery left out", recovered < confirmed)
    notes.rows("Death before confirmation, counted on the day of confirmation", died < confirmed)
    recovered, died = recovered.mask(recovered < confirmed), died.mask(died < confirmed, confirmed)
    notes.rows("Death after recovery, counted as recovered", died > recovered)
    recovered, died = recovered.mask(died <= recovered), died.mask(died > recovered)
    if options.end is not None:
        recovered, died = (days.mask(days > pd.Timestamp(options.end)) for days in (recovered, died))
    return chosen[["case"]].assign(
        agent=pd.Series(index=chosen.index, dtype="str"),
        confirmed=confirmed,
        known_from=chosen["known_from"],
        onset=onset.mask(onset > confirmed),
        recovered=recovered,
        died=died,
    )
