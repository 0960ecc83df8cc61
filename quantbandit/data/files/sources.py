"""Finding files, and opening each as sheets. What a file is, its first bytes say, not its name."""

from __future__ import annotations

import io
import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias
from zipfile import ZipFile

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from isal import igzip
from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from quantbandit._progress import log
from quantbandit.data.files.sheet import Origin, Sheet, from_frame, from_rows
from quantbandit.data.files.size import Budget, check_cells
from quantbandit.data.files.text import from_text
from quantbandit.errors import QuantbanditError

Item: TypeAlias = str | os.PathLike[str] | pd.DataFrame | pd.Series
Source: TypeAlias = Item | Iterable[Item]

_SUFFIX = re.compile(r"(\.(csv|tsv|tab|txt|dat|prn|xls[xm]?|parquet|pq|gz))+$", re.IGNORECASE)
_HIDDEN = re.compile(r"\.|~\$|__MACOSX$|__pycache__$")
_PROSE = re.compile(r"(read_?me|licen[cs]e|changelog|notes)\b|说明", re.IGNORECASE)
_BLOCK = 1 << 27  # a gzip file that holds more is measured before it is kept in memory


class Input(NamedTuple):
    """A file or a frame."""

    label: str
    content: Path | pd.DataFrame
    found: bool = False  # in a folder, rather than named by the user


def find_inputs(source: Source) -> tuple[str, list[Input]]:
    """A name for `source`, and the files and frames in it."""
    single = isinstance(source, str | pd.DataFrame | pd.Series | io.IOBase)
    items: list[Any] = list(source) if isinstance(source, Iterable) and not single else [source]
    names, inputs = [], []
    for number, item in enumerate(items, 1):
        if isinstance(item, pd.DataFrame | pd.Series):
            names.append("prices")
            frame = item.to_frame(item.name or "close") if isinstance(item, pd.Series) else item
            inputs.append(Input(f"DataFrame {number}" if len(items) > 1 else "The DataFrame", frame))
        elif isinstance(item, str | os.PathLike) and os.fspath(item):
            path = Path(os.path.expanduser(item))  # noqa: PTH111 (Path's would raise on a lock file's name)
            names.append(_printable(path.name or path.resolve().name))
            inputs += _in_folder(path) if os.path.isdir(path) else [Input(names[-1], path)]  # noqa: PTH112
        else:
            raise QuantbanditError(
                f"Prices come from a file, a folder or a DataFrame, not from {item!r:.60}."
            )
    if not inputs:
        raise QuantbanditError("No price files were given.")
    first, *others = dict.fromkeys(names)
    return first + (f" and {len(others)} more" if others else ""), inputs


def _printable(name: str) -> str:
    return os.fsencode(name).decode(errors="replace")


def _in_folder(folder: Path) -> list[Input]:
    def refuse(error: OSError) -> None:
        raise QuantbanditError(f"Cannot read {error.filename}: {error.strerror}.")

    inputs = []
    for parent, folders, names in os.walk(folder, onerror=refuse):
        folders[:] = sorted(name for name in folders if not _HIDDEN.match(name))
        for link in (name for name in folders if Path(parent, name).is_symlink()):
            log.info("Skipped %s, which is a link to a folder. Name it to have it read.", _printable(link))
        for name in sorted(name for name in names if not _HIDDEN.match(name) and not _PROSE.match(name)):
            label = _printable(Path(parent, name).relative_to(folder).as_posix())
            if _SUFFIX.search(name):
                inputs.append(Input(label, Path(parent, name), found=True))
            else:
                log.info("Skipped %s, which is not named as a CSV, text, Excel or Parquet file.", label)
    if not inputs:
        raise QuantbanditError(f"The folder {folder} has no CSV, text, Excel or Parquet files.")
    budget = Budget()
    for label, path, _ in inputs:
        budget.spend(label, path.stat().st_size if path.exists() else 0)
    return inputs


def open_sheets(given: Input, budget: Budget) -> list[Sheet]:
    """The sheets of a file or a frame: one, unless it is a workbook."""
    label, path, _ = given
    if isinstance(path, pd.DataFrame):
        return [from_frame(label, path)]
    try:
        with path.open("rb") as file:
            budget.spend(label, size := os.fstat(file.fileno()).st_size)
            data = file.read() if size else file.read(budget.left + 1)  # a pipe has no size
            budget.spend(label, len(data) - size)
    except OSError as error:
        raise QuantbanditError(f"Cannot read {path}: {error.strerror}.") from None
    names = (_SUFFIX.sub("", _printable(path.name)),)
    try:
        if data.startswith(b"\x1f\x8b"):
            data = _gunzip(label, data, budget)
        if not data or data.isspace():
            raise QuantbanditError(f"{label} is empty.")
        if data.startswith(b"PAR1"):
            return [from_frame(label, _parquet(label, data, budget), names)]
        if data.startswith(b"PK\x03\x04"):
            return list(_workbook(label, names, _checked_xlsx(label, data, budget)))
        if data.startswith(b"\xd0\xcf\x11\xe0"):
            return list(_workbook(label, names, data))
        return [from_text(Origin(label, names, "line"), data)]
    except (QuantbanditError, MemoryError):
        raise
    except Exception as error:  # each library has errors of its own for a damaged file
        raise QuantbanditError(
            f"{label} is damaged or cut short ({error!s:.200}). Export it again."
        ) from None


def _gunzip(label: str, data: bytes, budget: Budget) -> bytes:
    budget.spend(label, -len(data))
    with igzip.open(io.BytesIO(data)) as stream:
        start = stream.read(_BLOCK)
        budget.spend(label, size := len(start))
        while block := stream.read(1 << 20):
            budget.spend(label, len(block))
            size += len(block)
        if size == len(start):
            return start
        stream.seek(0)
        return stream.read(size)


def _parquet(label: str, data: bytes, budget: Budget) -> pd.DataFrame:
    import pyarrow.parquet

    about = pyarrow.parquet.read_metadata(pa.BufferReader(data))
    stored = sum(about.row_group(i).total_byte_size for i in range(about.num_row_groups))
    budget.spend(label, max(stored, 8 * about.num_rows * about.num_columns) - len(data))
    # As dictionaries, texts that repeat are held once until they have been measured.
    table = pyarrow.parquet.ParquetFile(pa.BufferReader(data), read_dictionary=about.schema.names).read()
    for column in table.columns:
        for chunk in column.chunks if pa.types.is_dictionary(column.type) else []:
            if chunk.type.value_type in (pa.string(), pa.binary()):
                budget.spend(
                    label, pc.sum(pc.binary_length(chunk.dictionary).take(chunk.indices)).as_py() or 0
                )
    return table.to_pandas()


def _checked_xlsx(label: str, data: bytes, budget: Budget) -> bytes:
    """The workbook if it is not too large, with its error cells turned to text, lest they read as empty."""
    checked = io.BytesIO()
    with ZipFile(io.BytesIO(data)) as packed, ZipFile(checked, "w") as unpacked:
        budget.spend(label, sum(part.file_size for part in packed.infolist()) - len(data))
        if "xl/workbook.xml" not in packed.namelist():
            raise QuantbanditError(f"{label} is not an Excel workbook. Unzip it, or save it as CSV or .xlsx.")
        for name in dict.fromkeys(packed.namelist()):
            part = packed.read(name)
            if "worksheets/" in name:
                last = max(set(re.findall(rb' r="([A-Z]+)', part)), key=lambda x: (len(x), x), default=b"A")
                columns = sum((letter - 64) * 26**i for i, letter in enumerate(reversed(last)))
                check_cells(
                    label, max(map(int, re.findall(rb' r="(\d+)"', part)), default=1), columns, cost=10
                )
                part = part.replace(b' t="e"', b' t="str"')
            unpacked.writestr(name, part)
    return checked.getvalue()


def _workbook(label: str, names: tuple[str, ...], data: bytes) -> Iterator[Sheet]:
    book = CalamineWorkbook.from_filelike(io.BytesIO(data))
    for about in book.sheets_metadata:
        if about.typ == SheetTypeEnum.WorkSheet and about.visible == SheetVisibleEnum.Visible:
            rows = book.get_sheet_by_name(about.name, load_merged_cells=False).to_python(
                skip_empty_area=False
            )
            own = () if re.fullmatch(r"(?i)(sheet|工作表) ?\d*", about.name) else (about.name,)
            yield from_rows(Origin(f"{label}, sheet {about.name}", own + names), rows)
        else:
            log.info("Skipped the sheet %s of %s, which is hidden or a chart.", about.name, label)
