"""What an import tells its user."""

import pandas as pd

from pabm.data.tables.table import listed

_MOST_LISTED = 20


class Notes(list[str]):
    def tally(self, what: str, items: pd.Series | pd.Index, label: str = "") -> None:
        """Count and list `items`, if there are any."""
        if len(items):
            first = [
                f"{item:%Y-%m-%d}" if isinstance(item, pd.Timestamp) else item
                for item in items[:_MOST_LISTED]
            ]
            more = f" and {len(items) - _MOST_LISTED:,} more" if len(items) > _MOST_LISTED else ""
            self.append(f"{what} ({len(items):,}): {label}{listed(first, _MOST_LISTED)}{more}.")

    def days(self, what: str, days: pd.DatetimeIndex) -> None:
        """Count and list days that are in order, with those in a row as one stretch."""
        if len(days):
            stretches = days.to_series().groupby(days - pd.to_timedelta(range(len(days)), "D"))
            ends = zip(stretches.first().dt.date, stretches.last().dt.date, strict=True)
            shown = [first if first == last else f"{first} to {last}" for first, last in ends]
            self.append(f"{what} ({len(days):,}): {listed(shown, _MOST_LISTED)}.")

    def rows(self, what: str, faulty: pd.Series, values: pd.Series | None = None) -> None:
        """Count and list the rows where `faulty` is true, each with its value if `values` is given."""
        numbers = faulty.index[faulty.to_numpy(bool)]
        if values is None:
            self.tally(what, numbers, "row " if len(numbers) == 1 else "rows ")
        else:
            shown = values[faulty].astype("str").fillna("empty").str.slice(0, 30)
            self.tally(what, pd.Index(shown + " in row " + numbers.astype("str")))
