"""The cache: a CSV file a code, whose first line says which spans of days it covers.

A file is replaced whole, so its rows and its spans can never disagree. Writers take a lock; readers need
none, so a read-only cache works.
"""

from __future__ import annotations

import hashlib
import json
import os
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import csv

from quantbandit._files import replacing
from quantbandit._progress import report_progress
from quantbandit.data.market import FIELDS
from quantbandit.data.pieces import History, Piece
from quantbandit.errors import QuantbanditError

VERSION = 1
BARS, MEMBERS = "bars", "members"
_MARK = b"# quantbandit cache "
_SCHEMAS = {
    BARS: pa.schema({"piece": pa.int32(), "date": pa.date32(), **dict.fromkeys(FIELDS, pa.float64())}),
    MEMBERS: pa.schema({"date": pa.date32(), "code": pa.string(), "weight": pa.float64()}),
}


def cache_folder() -> Path:
    """`QUANTBANDIT_DATA`; else `data/` in a checkout of this project; else the user's data folder."""
    if named := os.environ.get("QUANTBANDIT_DATA"):
        return Path(named).expanduser()
    for root in (Path.cwd(), *Path.cwd().parents, Path(__file__).parents[2]):
        if (root / "pyproject.toml").is_file() and (root / "quantbandit/data/cache.py").is_file():
            return root / "data"
    from platformdirs import user_data_path

    return user_data_path("quantbandit", appauthor=False)


def cache_status() -> pd.DataFrame:
    """A row for each cached piece of prices, and for each index whose members are cached."""
    cache, rows = Cache(), []
    for path in cache.files(BARS):
        head = _read_head(path)
        for piece in head["pieces"]:
            kind = "adjusted" if piece["adjusted"] else "raw" if piece["dividends"] else "raw, no dividends"
            about = {"name": head["facts"].get("name", ""), "kind": kind}
            rows.append({**head, **piece, **about, "source": ", ".join(piece["sources"])})
    rows += [{**_read_head(path), "name": "", "kind": "index members"} for path in cache.files(MEMBERS)]
    return pd.DataFrame(rows, columns=["code", "name", "kind", "source", "first", "last", "rows"])


class Cache:
    """The files in one cache folder, by default `cache_folder()`."""

    def __init__(self, folder: Path | None = None) -> None:
        self.folder = folder or cache_folder()

    def path(self, shelf: str, code: str) -> Path:
        """Where a code is kept. Any name but a Chinese code is made safe, and unique in any letter case."""
        if not re.fullmatch(r"[0-9]{6}\.(SZ|SH|BJ)", code):
            digest = hashlib.sha256(code.encode(errors="backslashreplace")).hexdigest()[:10]
            code = f"{re.sub(r'[^0-9A-Za-z]', '_', code)[:40]}-{digest}"
        return self.folder / shelf / f"{code}.csv"

    def files(self, shelf: str) -> list[Path]:
        """The files on a shelf that the cache wrote."""
        paths = sorted((self.folder / shelf).glob("[!.]*.csv"))
        return [path for path in paths if path.is_file() and _first_line(path).startswith(_MARK)]

    def codes(self) -> list[str]:
        """The codes that have prices."""
        return [_read_head(path)["code"] for path in self.files(BARS)]

    def history(self, code: str) -> History:
        """All that is cached of a code, which may be nothing."""
        if not (found := self.read(BARS, code)):
            return History(code)
        head, table = found
        days = table["date"].to_numpy()
        bars = np.column_stack([table[name].to_numpy() for name in FIELDS])
        pieces, start = [], 0
        with _blaming(self.path(BARS, code)):
            for about in head["pieces"]:
                rows = slice(start, start := start + about["rows"])
                span = np.datetime64(about["first"], "D"), np.datetime64(about["last"], "D")
                kind = about["adjusted"], about["dividends"]
                sources, idle = tuple(about["sources"]), tuple(about.get("idle", ()))
                pieces.append(Piece(*span, sources, *kind, days[rows], bars[rows], idle))
            return History(code, pieces, head["facts"])

    def add(self, histories: list[History], overrule: bool = False) -> list[str]:
        """Merge `histories` into the cache; return the codes whose new prices stand apart from the old."""
        apart = []
        with self.locked():
            for done, new in enumerate(histories, 1):
                history = self.history(new.code)
                history.facts |= new.facts
                joined = [history.add(piece, overrule) for piece in new.pieces]
                if not all(joined):
                    apart.append(new.code)
                if any(len(piece.days) for piece in history.pieces):
                    self._save(history)
                if len(histories) > 100:
                    report_progress("Writing the cache", done, len(histories))
        return apart

    def own_files(self, codes: Iterable[str] = ()) -> list[Path]:
        """The files that `clear` would remove: those of `codes`, or all."""
        chosen = {self.path(shelf, code) for code in codes for shelf in _SCHEMAS}
        return [path for shelf in _SCHEMAS for path in self.files(shelf) if path in chosen or not chosen]

    def clear(self, codes: Iterable[str] = ()) -> None:
        """Remove what is cached of `codes`, or of all, and no file that the cache did not write."""
        with self.locked():
            for path in self.own_files(codes):
                path.unlink()

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Keep other writers out, and sweep up after any that was killed."""
        from filelock import FileLock

        try:
            self.folder.mkdir(parents=True, exist_ok=True)
            with FileLock(self.folder / ".quantbandit.lock"):
                for shelf in _SCHEMAS:
                    for scratch in (self.folder / shelf).glob(f".{'[0-9a-f]' * 32}.part.csv"):
                        scratch.unlink()
                yield
        except OSError as error:
            raise QuantbanditError(
                f"Cannot write to the cache in {self.folder}: {error.strerror or error}. "
                "What it held is unharmed. QUANTBANDIT_DATA names another folder."
            ) from None

    def read(self, shelf: str, code: str) -> tuple[dict[str, Any], pa.Table] | None:
        """The first line and the rows of a code's file, if there is one."""
        path = self.path(shelf, code)
        try:
            line, _, body = path.read_bytes().partition(b"\n")
        except (FileNotFoundError, NotADirectoryError):
            return None
        head, schema = _parse_head(path, line), _SCHEMAS[shelf]
        with _blaming(path):
            columns = csv.ConvertOptions(column_types=schema, include_columns=schema.names)
            table = csv.read_csv(pa.py_buffer(body), csv.ReadOptions(use_threads=False), None, columns)
            if len(table) != head["rows"] or not body.endswith(b"\n"):
                raise ValueError
        return head, table

    def write(self, shelf: str, code: str, head: dict[str, Any], columns: list[np.ndarray]) -> None:
        """Replace a code's file. The caller holds the lock."""
        path, schema = self.path(shelf, code), _SCHEMAS[shelf]
        table = pa.table([pa.array(column, from_pandas=True) for column in columns], schema=schema)
        head = {"version": VERSION, "code": code, "rows": len(table), **head}
        # A separator with no space after it is inside users' text, and could start a spreadsheet formula.
        line = re.sub(r"[,;](?! )", lambda mark: f"\\u{ord(mark[0]):04x}", json.dumps(head))
        path.parent.mkdir(exist_ok=True)
        with replacing(path) as scratch, scratch.open("wb") as file:
            file.write(_MARK + f"{line}\n{','.join(schema.names)}\n".encode())
            csv.write_csv(table, file, csv.WriteOptions(include_header=False, batch_size=1 << 16))

    def _save(self, history: History) -> None:
        pieces = history.pieces
        described = [
            {"first": str(piece.first), "last": str(piece.last), "rows": len(piece.days)}
            | {"sources": piece.sources, "adjusted": piece.adjusted, "dividends": piece.dividends}
            | ({"idle": piece.idle} if piece.idle else {})
            for piece in pieces
        ]
        numbers = np.repeat(np.arange(len(pieces)), [len(piece.days) for piece in pieces])
        days, bars = np.concatenate([p.days for p in pieces]), np.concatenate([p.bars for p in pieces])
        self.write(
            BARS, history.code, {"facts": history.facts, "pieces": described}, [numbers, days, *bars.T]
        )


def _first_line(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.readline(1 << 24)


def _read_head(path: Path) -> dict[str, Any]:
    return _parse_head(path, _first_line(path))


def _parse_head(path: Path, line: bytes) -> dict[str, Any]:
    with _blaming(path):
        head = json.loads(line.removeprefix(_MARK))
        newer = head["version"] > VERSION
    if newer:
        raise QuantbanditError(
            f"{path} is in cache format {head['version']}, and this quantbandit reads format {VERSION}. "
            "Upgrade quantbandit, or name another folder in QUANTBANDIT_DATA."
        )
    return head


@contextmanager
def _blaming(path: Path) -> Iterator[None]:
    try:
        yield
    except (ValueError, KeyError, TypeError):
        raise QuantbanditError(
            f"{path} is damaged, or is not a file of the cache. "
            "Move it away, then fetch or import its prices again."
        ) from None
