"""Delimited text as a sheet."""

from __future__ import annotations

import csv
import io
import re
from collections import Counter
from itertools import islice

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
from charset_normalizer import from_bytes

from quantbandit.data.files.sheet import HEAD_ROWS, POOL, Origin, Sheet
from quantbandit.data.files.size import MAX_CELLS, check_cells
from quantbandit.errors import QuantbanditError

_ENCODINGS = ["utf_8", "gb18030", "utf_16", "cp1252"]
_SEPARATORS = "\t;|,"  # a tie goes to the earlier, as commas also stand inside numbers
_LINE = re.compile(rb"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+")


def from_text(origin: Origin, data: bytes) -> Sheet:
    """The sheet in a text file's bytes."""
    if not data.isascii():
        text = from_bytes(data, cp_isolation=_ENCODINGS, threshold=1.0, preemptive_behaviour=False).best()
        data = str(text or "\0\0").encode()
    if data.count(b"\0", 0, 100) > 1:
        raise QuantbanditError(f"{origin.label} is not text, Excel or Parquet. Save it as CSV in UTF-8.")
    separator = _separator(_first_lines(data))
    if not separator:  # columns lined up with spaces, or a single column
        separator, data = "\t", re.sub(rb"(?<=\S) +(?=\S)|\xef\xbc\x8c", b"\t", data)
    head = _split(_first_lines(data), separator)
    width = _width(head)
    if len(data) * width > MAX_CELLS:
        check_cells(origin.label, max(data.count(b"\n"), data.count(b"\r")), width)
    table, ragged = _parse(data if data.endswith(b"\n") else data + b"\n", separator, width)
    # Some programs put another separator in the header than in the rows.
    head = [row[0].split() if len(row) == 1 and len(row[0].split()) == width else row for row in head]
    sheet = Sheet(origin, [[cell.strip() for cell in row] for row in head], table.columns, ragged=ragged)
    if b'"' in data:
        _check_quotes(sheet, separator)
    if _ends_early(data[-2000:].decode(errors="ignore"), separator):
        raise sheet.refuse(len(table) - 1, "the file ends in the middle of a value. Export it again.")
    return sheet


def _first_lines(data: bytes) -> list[str]:
    return [line[0].decode() for line in islice(_LINE.finditer(data), HEAD_ROWS)]


def _split(lines: list[str], separator: str) -> list[list[str]]:
    return list(csv.reader(lines, delimiter=separator))


def _widths(rows: list[list[str]]) -> Counter[int]:
    """How many rows have each number of cells. Single cells do not count."""
    return Counter(len(row) for row in rows if len(row) > 1)


def _width(rows: list[list[str]]) -> int:
    """The table's number of columns: that of the widest rows, if there are several like them."""
    return max(_widths(rows).items(), key=lambda pair: (pair[1] > 1, pair[0]), default=(1, 0))[0]


def _separator(lines: list[str]) -> str | None:
    """The separator that splits the most lines alike, if it splits more than a title."""
    lines, sample = [line for line in lines if line.strip()], "".join(lines)
    marks = [mark for mark in _SEPARATORS if mark in sample]
    alike = {mark: max(_widths(_split(lines, mark)).values(), default=0) for mark in marks}
    best = max(alike, key=alike.__getitem__, default=None)
    return best if best and alike[best] >= min(2, len(lines) - 1) else None


def _parse(
    data: bytes, separator: str, width: int, threads: bool = True
) -> tuple[pa.Table, dict[int, list[str]]]:
    """Every row as `width` cells of text, and the rows that had to be padded or cut."""
    ragged: dict[int, list[str]] = {}

    def set_aside(row: pyarrow.csv.InvalidRow) -> str:
        cells = next(csv.reader(io.StringIO(row.text, newline=""), delimiter=separator), [])
        ragged[(row.number or 0) - 1] = cells
        return "skip"

    names, threads = list(map(str, range(width))), threads and len(data) > 1 << 23
    table = pyarrow.csv.read_csv(
        pa.py_buffer(data),
        pyarrow.csv.ReadOptions(
            column_names=names, use_threads=threads, block_size=max(1 << 20, width << 12)
        ),
        pyarrow.csv.ParseOptions(
            delimiter=separator,
            newlines_in_values=b'"' in data,
            ignore_empty_lines=False,
            invalid_row_handler=set_aside,
        ),
        pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string()), check_utf8=False),
        POOL,
    )
    if ragged and threads:  # threads do not number the rows
        return _parse(data, separator, width, threads=False)
    if ragged:
        padded = [[row[i] if i < len(row) else "" for row in ragged.values()] for i in range(width)]
        rows = np.concatenate([np.delete(np.arange(len(table) + len(ragged)), list(ragged)), list(ragged)])
        table = pa.concat_tables([table, pa.table(padded, names)]).take(rows.argsort(kind="stable"))
    return table, ragged


def _check_quotes(sheet: Sheet, separator: str) -> None:
    """Refuse a cell that has swallowed whole rows."""
    whole_row = rf"[\r\n]([^\r\n]*[{separator}]){{{min(len(sheet.columns) - 1, 3)}}}"
    for cells in sheet.columns:
        if (row := pc.index(pc.match_substring_regex(cells, whole_row), True).as_py()) >= 0:
            raise sheet.refuse(row, "a quotation mark opens here and is not closed on this line. Remove it.")


def _ends_early(tail: str, separator: str) -> bool:
    """Whether a last line with no line end stops inside quotes, or short of its column's fixed decimals."""
    if not tail or tail[-1] in "\r\n":
        return False
    *lines, last = tail.splitlines()
    if lines and last.count('"') % 2 and separator in last:
        return True
    above = [re.search(r"\.(\d+)$", line) for line in lines[1:]]
    decimals = [match[1] for match in above if match]
    fixed = len(decimals) >= max(5, len(above) - 1) and len(set(map(len, decimals))) == 1
    ending = re.search(rf"[{separator}] *\d+\.?(\d*)$", last)
    return bool(
        fixed and ending and len(ending[1]) < len(decimals[0]) and any(d[-1] == "0" for d in decimals)
    )
