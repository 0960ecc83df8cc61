"""`Sheet`: the cells of any source, before anything is known about what they mean."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import TypeAlias

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from quantbandit.errors import QuantbanditError

Cells: TypeAlias = pa.Array | pa.ChunkedArray
Where = Callable[[int], str]  # names the place of a row, to start a message with

POOL = pa.system_memory_pool()  # unlike Arrow's default, it takes small pages and gives them back at once
HEAD_ROWS = 50  # a header is looked for this far down


@dataclass(frozen=True)
class Origin:
    """What messages call a sheet, and the names that may hold its stock's code, the likeliest first."""

    label: str
    names: tuple[str, ...] = ("prices",)
    unit: str = "row"
    first: int = 1  # the number of the first row

    def at(self, row: int) -> str:
        """The place of a row, counted from 0."""
        return f"{self.label}, {self.unit} {row + self.first}"


@dataclass(frozen=True)
class Sheet:
    """Columns of cells, and the first rows once more as text.

    A frame's labels are in `head` alone: `labels` says how many rows they fill. `ragged` has the rows of a
    text file that had more or fewer cells than there are columns, as they were.
    """

    origin: Origin
    head: list[list[str]]
    columns: list[Cells]
    labels: int = 0
    ragged: dict[int, list[str]] = field(default_factory=dict)

    def refuse(self, row: int, fault: str) -> QuantbanditError:
        """The error for a fault in a row."""
        return QuantbanditError(f"{self.origin.at(row)}: {fault}")


def as_text(value: object) -> str:
    """A cell as text; empty if it is missing."""
    return "" if value is None or value != value else str(value).strip()


def distinct(cells: Cells) -> tuple[np.ndarray, list[str]]:
    """The different texts in a column, after each row's position among them."""
    if not len(cells):
        return np.zeros(0, np.int32), []
    chunks = chunks_of(pc.dictionary_encode(cells, "encode", memory_pool=POOL))
    values = chunks[-1].dictionary  # which all share
    plain = values.type == pa.string() and not values.null_count
    texts = pc.utf8_trim_whitespace(values).to_pylist() if plain else list(map(as_text, values.to_pylist()))
    return pa.concat_arrays([chunk.indices for chunk in chunks], POOL).to_numpy(), texts


def chunks_of(cells: Cells) -> list[pa.Array]:
    """The pieces that a column is stored in."""
    return cells.chunks if isinstance(cells, pa.ChunkedArray) else [cells]


def from_rows(origin: Origin, rows: Sequence[Sequence[object]]) -> Sheet:
    """The sheet of a workbook's rows. A float's text reads back as the same float."""
    texts = [
        [repr(cell).removesuffix(".0") if type(cell) is float else str(cell) for cell in row] for row in rows
    ]
    columns = [pa.array(column, pa.string()) for column in zip(*texts, strict=True)]
    return Sheet(origin, [[cell.strip() for cell in row] for row in texts[:HEAD_ROWS]], columns)


def from_frame(label: str, frame: pd.DataFrame, names: tuple[str, ...] = ("prices",)) -> Sheet:
    """The sheet of a frame, with its index as the first columns and a header row for each level."""
    index, header = frame.index, frame.columns
    if header.nlevels == 1:
        head = [[*index.names, *header]]
    else:
        head = [
            [name] * index.nlevels + list(header.get_level_values(i)) for i, name in enumerate(header.names)
        ]
        head.append([*index.names, *[""] * len(header)])
    columns = [index.get_level_values(i) for i in range(index.nlevels)] + [
        cells for _, cells in frame.items()
    ]
    origin = Origin(label, names, first=1 - len(head))
    return Sheet(origin, [list(map(as_text, row)) for row in head], list(map(to_cells, columns)), len(head))


def to_cells(values: pd.Series | pd.Index) -> Cells:
    """A frame's column in Arrow: as it is if it holds numbers, text or times, and otherwise as text."""
    if isinstance(values.dtype, pd.CategoricalDtype):
        return to_cells(values.dtype.categories).take(pa.array(codes := values.array.codes, mask=codes < 0))
    if values.dtype.kind in "iufM" and not isinstance(values.dtype, pd.SparseDtype):
        return pa.array(values, from_pandas=True)
    return pa.array(pd.array(values.astype(object) if values.dtype.kind != "O" else values, "string"))
