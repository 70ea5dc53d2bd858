"""Files whose cells have types, as text like that of a CSV file: Excel workbooks and JSON records."""

import io
import json
import re
import warnings
import zipfile
from collections.abc import Iterable
from datetime import datetime, time
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd

from pabm.data.tables.header import SAMPLE_ROWS, unique_names
from pabm.data.tables.table import BYTES_PER_CELL, SMALLER, OpenQuestion, Table, listed
from pabm.errors import InputError
from pabm.limits import MAX_FILE_BYTES, require_at_most, require_memory

_SHEET_ROWS = 2**20


def read_json(text: str, name: str) -> Table:
    """A list of records, alone or as the one list in an object, as Wikimedia and most services reply."""
    try:
        found = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{name} is not valid JSON ({error}). Download it again.") from error
    lists = [
        part for part in (found.values() if isinstance(found, dict) else [found]) if isinstance(part, list)
    ]
    if len(lists) != 1 or not all(isinstance(record, dict) for record in lists[0]):
        said = (
            f" It says: {str(found['detail'])[:300]!r}."
            if "detail" in found and isinstance(found, dict)
            else ""
        )
        raise InputError(
            f"{name} holds no list of records.{said} Download the data again, or save it as CSV."
        )
    columns = list(dict.fromkeys(key for record in lists[0] for key in record))
    require_memory(len(columns) * len(lists[0]) * BYTES_PER_CELL, SMALLER)
    rows = [[_cell_text(record.get(column)) for column in columns] for record in lists[0]]
    try:
        cells = pd.DataFrame(rows, pd.RangeIndex(1, len(rows) + 1), unique_names(columns), "str")
    except UnicodeError as error:
        raise InputError(f"{name} holds text that is not Unicode. Download it again.") from error
    return Table(name, cells.mask(cells == ""))


def read_sheet(content: bytes, name: str, sheet: str | None) -> np.ndarray:
    """[rows, columns] of the named sheet, or of the only one that holds a table."""
    import openpyxl

    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            unpacked = sum(member.file_size for member in archive.infolist())
        require_at_most(f"bytes inside {name}", unpacked, MAX_FILE_BYTES, SMALLER)
        with warnings.catch_warnings(action="ignore"):  # about styles, which are not read
            book = openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=True)
            pages = {page.title: page for page in book.worksheets if page.sheet_state == "visible"}
            for page in pages.values():
                page.reset_dimensions()  # some programs write them wrong
            return _grid(_choose_sheet(pages, sheet, name).values)
    except InputError:
        raise
    except Exception as error:  # a damaged workbook can raise almost anything
        raise InputError(f"{name} is not a readable Excel workbook. Save it as .xlsx or CSV.") from error


def _choose_sheet(pages: dict[str, Any], sheet: str | None, name: str) -> Any:
    if sheet is None:
        chosen = [title for title, page in pages.items() if _holds_table(page)] or list(pages)
    else:
        chosen = [title for title in pages if title.casefold() == sheet.casefold()]
    if len(chosen) != 1:
        problem = f"{name} has the sheets {listed(map(repr, pages))}."
        raise OpenQuestion(problem, "sheet", "Choose one with --sheet.", chosen or pages)
    return pages[chosen[0]]


def _holds_table(page: Any) -> bool:
    rows = [[cell for cell in row if cell is not None] for row in islice(page.values, SAMPLE_ROWS)]
    return sum(len(row) > 1 or any(isinstance(cell, datetime) for cell in row) for row in rows) > 2


def _grid(values: Iterable[tuple[object, ...]]) -> np.ndarray:
    rows, width = [], 1
    for row in islice(values, _SHEET_ROWS):
        rows.append([_cell_text(value) for value in row])
        if len(row) > width or len(rows) % 1_000 == 0:
            width = max(width, len(row))
            require_memory(width * len(rows) * BYTES_PER_CELL, SMALLER)
    grid = np.full((len(rows), width), None)
    for place, cells in zip(grid, rows, strict=True):
        place[: len(cells)] = cells
    return grid


def _cell_text(value: object) -> str | None:
    if isinstance(value, datetime) and value.time() == time():
        return value.date().isoformat()
    if isinstance(value, float):
        # A fourth decimal keeps 1.234 from ever being taken for a thousand.
        return re.sub(r"(\.\d{3})$", r"\g<1>0", repr(value).removesuffix(".0"))
    return None if value is None else str(value)
