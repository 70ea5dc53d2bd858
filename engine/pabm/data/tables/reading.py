"""From a CSV, TSV, Excel, Parquet or JSON file to a `Table`."""

import csv
import io
import json
import re
import warnings
import zipfile
from collections.abc import Collection, Sequence
from datetime import datetime, time
from itertools import groupby, islice
from pathlib import Path
from typing import Any

import pandas as pd

from pabm.data.tables.header import SAMPLE_ROWS, table_from_grid, unique_names
from pabm.data.tables.table import OpenQuestion, Table, header_key, listed
from pabm.errors import InputError
from pabm.limits import MAX_FILE_BYTES, require_at_most, require_memory

_SEPARATORS = ("\t", ";", "|", ",")
_MAX_COLUMNS = 20_000
_BYTES_PER_CELL = 40
_SMALLER = "Keep only the rows and columns that you need."


def read_table(
    path: Path, headers: Collection[str] = (), sheet: str | None = None, spaces: bool = False
) -> Table:
    """`headers` are names that the header row may hold. With `spaces`, those may separate cells too."""
    content = read_bytes(path)
    keys = {header_key(header) for header in headers}
    if content.startswith(b"PAR1"):
        return _read_parquet(content, str(path))
    if content.startswith(b"PK\x03\x04"):
        return table_from_grid(_read_sheet(content, str(path), sheet), str(path), keys)
    if content.startswith(b"\xd0\xcf\x11\xe0"):
        raise InputError(f"{path} is an old or password-protected Excel file. Save it as .xlsx or CSV.")
    text = decode(content, str(path))
    if re.match(r'\s*(\[\s*)?\{\s*"', text):
        return _read_json(text, str(path))
    if re.match(r"\s*<(!doctype|html|\?xml)", text, re.IGNORECASE):
        raise InputError(f"{path} is a web page or XML, not a table. Save the data as CSV, Excel or Parquet.")
    return _read_delimited(text, str(path), keys, spaces)


def read_bytes(path: Path) -> bytes:
    try:
        if not path.is_file():
            raise InputError(
                f"{path} {'is not a file' if path.exists() else 'does not exist'}. Check the path."
            )
        require_at_most(f"bytes in {path}", path.stat().st_size, MAX_FILE_BYTES, _SMALLER)
        return path.read_bytes()
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error


def decode(content: bytes, name: str) -> str:
    from bs4.dammit import UnicodeDammit

    text = UnicodeDammit(content, user_encodings=["utf-8", "cp1252", "latin-1"]).unicode_markup or ""
    if "\0" in text:
        raise InputError(f"{name} is not a text file. Save it as CSV (UTF-8), Excel or Parquet.")
    return text


def _read_delimited(text: str, name: str, keys: set[str], spaces: bool) -> Table:
    lines = list(islice(io.StringIO(text[:2_000_000], newline=None), 2 * SAMPLE_ROWS))
    try:
        samples = {mark: _split(lines, mark) for mark in _SEPARATORS}
        separator = _choose_separator(samples, keys)
        if spaces and _even_run(_split(lines, " ")) > _even_run(samples[separator]):
            separator, samples[" "] = " ", _split(lines, " ")
        width = max(map(len, samples[separator]), default=1) or 1
        require_at_most(f"columns in {name}", width, _MAX_COLUMNS, _SMALLER)
        require_memory(width * (text.count("\n") or text.count("\r")) * _BYTES_PER_CELL, _SMALLER)
        grid = pd.read_csv(
            io.BytesIO(text.encode()),
            sep=separator,
            names=range(width),
            index_col=False,
            dtype="str",
            na_filter=False,
            skip_blank_lines=False,
            skipinitialspace=True,
        )
    except (csv.Error, ValueError) as error:
        cause = str(error).split("error: ")[-1].strip()
        raise InputError(
            f"{name} is not a well-formed table ({cause}). Look there for a stray quote or separator."
        ) from error
    return table_from_grid(grid, name, keys, separator, [len(row) for row in samples[separator]])


def _split(lines: list[str], separator: str) -> list[list[str]]:
    return list(csv.reader(lines, delimiter=separator, skipinitialspace=True))


def _choose_separator(samples: dict[str, list[list[str]]], keys: set[str]) -> str:
    """The one that gives the longest run of rows of one width. Commas come last: they may be decimal."""

    def merit(separator: str) -> tuple[bool, int]:
        rows = samples[separator]
        named = any(len(row) > 1 and keys & {header_key(cell) for cell in row} for row in rows)
        return named, _even_run(rows)

    best = max(samples, key=merit)
    return best if merit(best)[1] else ","


def _even_run(rows: Sequence[Sequence[str]]) -> int:
    widths = groupby(len(row) for row in rows if any(row))
    return max((len(list(run)) for width, run in widths if width > 1), default=0)


def _read_json(text: str, name: str) -> Table:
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
    require_memory(len(columns) * len(lists[0]) * _BYTES_PER_CELL, _SMALLER)
    rows = [[_cell_text(record.get(column)) for column in columns] for record in lists[0]]
    try:
        cells = pd.DataFrame(rows, pd.RangeIndex(1, len(rows) + 1), unique_names(columns), "str")
    except UnicodeError as error:
        raise InputError(f"{name} holds text that is not Unicode. Download it again.") from error
    return Table(name, cells.mask(cells == ""))


def _read_sheet(content: bytes, name: str, sheet: str | None) -> pd.DataFrame:
    import openpyxl

    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            unpacked = sum(member.file_size for member in archive.infolist())
        require_at_most(f"bytes inside {name}", unpacked, MAX_FILE_BYTES, _SMALLER)
        with warnings.catch_warnings(action="ignore"):  # about styles, which are not read
            book = openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=True)
            pages = {page.title: page for page in book.worksheets if page.sheet_state == "visible"}
            for page in pages.values():
                page.reset_dimensions()
            filled = [title for title, page in pages.items() if any(map(any, page.values))]
            page = pages[_choose_sheet(filled or list(pages), sheet, name)]
            rows, width = [], 1
            for row in page.values:
                rows.append([_cell_text(value) for value in row])
                if len(row) > width or len(rows) % 10_000 == 0:
                    width = max(width, len(row))
                    require_memory(width * (len(rows) + 10_000) * _BYTES_PER_CELL / 4, _SMALLER)
    except InputError:
        raise
    except Exception as error:  # a damaged workbook can raise almost anything
        raise InputError(f"{name} is not a readable Excel workbook. Save it as .xlsx or CSV.") from error
    return pd.DataFrame(rows, dtype="str")


def _choose_sheet(titles: list[str], sheet: str | None, name: str) -> str:
    chosen = [title for title in titles if sheet is None or title.casefold() == sheet.casefold()]
    if len(chosen) != 1:
        problem = f"{name} has the sheets {listed(titles)}."
        raise OpenQuestion(problem, "sheet", "Choose one with --sheet.", titles)
    return chosen[0]


def _cell_text(value: object) -> str | None:
    if isinstance(value, datetime) and value.time() == time():
        return value.date().isoformat()
    if isinstance(value, float):
        # A fourth decimal keeps 1.234 from ever being taken for a thousand.
        return re.sub(r"(\.\d{3})$", r"\g<1>0", repr(value).removesuffix(".0"))
    return None if value is None else str(value)


def _read_parquet(content: bytes, name: str) -> Table:
    import pyarrow as pa
    from pyarrow import parquet

    try:
        file = parquet.ParquetFile(pa.BufferReader(content))
        layout = file.metadata
        unpacked = sum(layout.row_group(group).total_byte_size for group in range(layout.num_row_groups))
        require_memory(2 * unpacked + 16 * layout.num_rows * layout.num_columns, _SMALLER)
        # Text stays a dictionary until its size is known: a long cell repeated packs into almost nothing.
        texts = [field.name for field in file.schema_arrow if field.type in (pa.string(), pa.large_string())]
        _require_text_fits(parquet.ParquetFile(pa.BufferReader(content), read_dictionary=texts), texts)
        stored = file.read(use_threads=False)
        stored.validate(full=True)
        flat = [index for index, field in enumerate(stored.schema) if not pa.types.is_nested(field.type)]
        cells = stored.select(flat).to_pandas(ignore_metadata=True, date_as_object=False)
    except (pa.ArrowException, OSError, ValueError, KeyError) as error:
        raise InputError(f"{name} is a damaged Parquet file. Export it again.") from error
    cells.columns = unique_names(list(cells.columns))
    return Table(name, cells.set_axis(pd.RangeIndex(1, len(cells) + 1)))


def _require_text_fits(file: Any, columns: list[str]) -> None:
    from pyarrow import compute

    # A column stored without a dictionary is as large as the file says it is.
    first = file.metadata.row_group(0) if file.metadata.num_row_groups else None
    chunks = [first.column(index) for index in range(first.num_columns)] if first else []
    packed = [c.path_in_schema for c in chunks if c.has_dictionary_page and c.path_in_schema in columns]
    size = 0
    for column in file.read(packed, use_threads=False).columns:
        for chunk in column.chunks:
            size += compute.sum(compute.binary_length(chunk.dictionary).take(chunk.indices)).as_py() or 0
    require_memory(2 * size, _SMALLER)
