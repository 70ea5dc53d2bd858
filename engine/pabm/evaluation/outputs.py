"""A backtest's folder."""

from pathlib import Path

from pabm.evaluation.result import Backtest
from pabm.files import write_csv, write_text
from pabm.progress import Progress

_TABLES = ("scores", "spread", "windows", "horizons", "reliability", "models", "forecasts", "event_forecasts")


def write_backtest(result: Backtest, folder: str | Path, progress: Progress | None = None) -> None:
    """Its tables as CSV, `verdict.txt`, and its figures."""
    folder, progress = Path(folder), progress or Progress()
    for name in _TABLES:
        progress.report(f"Writing {name}.csv")
        if (table := getattr(result, name)) is not None:
            write_csv(folder / f"{name}.csv", table, "%.8g")
        else:
            # One left by another dataset's backtest would pass for this one's.
            (folder / f"{name}.csv").unlink(missing_ok=True)
    write_text(folder / "verdict.txt", "\n\n".join((result.verdict, *result.notes)) + "\n")
