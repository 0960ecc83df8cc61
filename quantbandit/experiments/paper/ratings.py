"""MovieLens ratings as counts of stars by film, from a file or from GroupLens."""

import hashlib
import io
import os
import re
import zipfile
import zlib
from pathlib import Path

import numpy as np
import pandas as pd

from quantbandit._files import replacing
from quantbandit._progress import log
from quantbandit.data import cache_folder
from quantbandit.data.files.numbers import Column, is_number, read_numbers
from quantbandit.data.files.rows import SUMMARY, Rows
from quantbandit.data.files.sheet import Cells, Origin, Sheet, distinct
from quantbandit.data.files.size import Budget
from quantbandit.data.files.sources import find_inputs, open_sheets
from quantbandit.data.files.text import from_text
from quantbandit.errors import QuantbanditError

STARS = np.arange(1, 6)
ARCHIVE_URL = "https://files.grouplens.org/datasets/movielens/ml-100k.zip"
RATINGS_MD5 = "6e47046882bad158b0efbb84cd5cb987"
MOST_BYTES = 30_000_000

_MEMBER = "ml-100k/u.data"
_FORMS = "Give u.data (user, film, rating, time) or a table with the columns film and stars_1 to stars_5."
_STAR_COLUMN = re.compile(r"(?:stars?)?[\W_]*([1-5])(?:[\W_]*stars?)?")
_FILM_COLUMN = re.compile(r"(film|movie|item)[\W_]*(id)?")


def load_ratings(path: str | os.PathLike[str] | None = None, *, offline: bool = False) -> pd.DataFrame:
    """How many ratings gave each film 1 to 5 stars, films x stars.

    `path` is MovieLens's `u.data`, its folder or archive, or a table of counts, of at most 30 MB. With none,
    MovieLens 100K is downloaded once into the cache folder, unless `offline`, and its hash is checked.
    """
    path = _cached(offline) if path is None else Path(path).expanduser()
    path = path / "u.data" if path.is_dir() else path
    if not path.is_file():
        raise QuantbanditError(f"There is no ratings file {path}.")
    _check_size(str(path), path.stat().st_size)
    if path.suffix.lower() == ".zip":
        return _counts(from_text(Origin(str(path), unit="line"), _unzipped(str(path), path.read_bytes())))
    if not (sheets := open_sheets(find_inputs(path)[1][0], Budget())):
        raise QuantbanditError(f"{path} is empty.")
    return _counts(sheets[0])


def _cached(offline: bool) -> Path:
    path = cache_folder() / "movielens" / "u.data"
    if path.is_file() and _is_genuine(path.read_bytes()):
        return path
    way_out = f"Name a copy of {_MEMBER} from {ARCHIVE_URL}, or a table of counts, with --ratings."
    if offline:
        raise QuantbanditError(f"MovieLens 100K is not cached, and --offline forbids a download. {way_out}")
    from http.client import HTTPException
    from urllib.request import urlopen

    log.info(f"Downloading {ARCHIVE_URL}. GroupLens allows use in research, and no redistribution.")
    try:
        with urlopen(ARCHIVE_URL, timeout=30) as response:
            archive = response.read(MOST_BYTES + 1)
        _check_size("It", len(archive))
        if not _is_genuine(content := _unzipped("It", archive)):
            raise QuantbanditError("Its ratings do not have the expected MD5 hash.")
    except (OSError, HTTPException, QuantbanditError) as error:
        raise QuantbanditError(f"The download failed: {str(error).rstrip('.')}. {way_out}") from None
    path.parent.mkdir(parents=True, exist_ok=True)
    with replacing(path) as scratch:
        scratch.write_bytes(content)
    return path


def _is_genuine(content: bytes) -> bool:
    return hashlib.md5(content, usedforsecurity=False).hexdigest() == RATINGS_MD5


def _check_size(label: str, size: int) -> None:
    if size > MOST_BYTES:
        raise QuantbanditError(f"{label} is over the limit of {MOST_BYTES // 10**6} MB for ratings.")


def _unzipped(label: str, content: bytes) -> bytes:
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            _check_size(label, archive.getinfo(_MEMBER).file_size)
            return archive.read(_MEMBER)
    except (zipfile.BadZipFile, zlib.error, KeyError):
        raise QuantbanditError(f"{label} is not a whole zip archive with {_MEMBER} in it.") from None


def _counts(sheet: Sheet) -> pd.DataFrame:
    first, columns = _layout(sheet)
    texts = pd.DataFrame({at: _texts(sheet.columns[at]) for at in columns}).iloc[first - sheet.labels :]
    remarks = texts.iloc[:, 1:].eq("").all(axis=1) & ~texts.iloc[:, 0].str.fullmatch(r"[\d.]+")
    totals = texts.iloc[:, 0].isin([name for name in texts.iloc[:, 0].unique() if SUMMARY.fullmatch(name)])
    rows = Rows(sheet, texts.index[~remarks & ~totals].to_numpy() + sheet.labels)
    films = texts.iloc[:, 0][~remarks & ~totals]
    tallied = len(columns) > 2
    cells = [Column("count" if tallied else "rating", rows.cells(at), whole=tallied) for at in columns[1:]]
    numbers = np.column_stack(read_numbers(cells, rows.where))
    if tallied:
        whole = (numbers >= 0) & (numbers < 1e12) & (numbers == numbers.round())
        valid, needed = whole.all(axis=1) & ~films.duplicated(), "a new film and five whole counts"
    else:
        numbers = numbers == STARS
        valid, needed = numbers.any(axis=1), "a film and a whole rating from 1 to 5"
    if not (valid := np.asarray(valid & (films != ""))).all():
        raise QuantbanditError(f"{rows.where(int(valid.argmin()))}: there should be {needed}.")
    counts = pd.DataFrame(numbers.astype(np.int64), films.to_numpy(), STARS).groupby(level=0).sum()
    counts = counts[counts.sum(axis=1) > 0]
    if counts.empty:
        raise QuantbanditError(f"{sheet.origin.label} has no ratings.")
    return counts.sort_index(key=lambda names: names.str.zfill(20)).rename_axis(index="film", columns="stars")


def _texts(cells: Cells) -> np.ndarray:
    positions, texts = distinct(cells)
    return np.array(texts, object)[positions]


def _layout(sheet: Sheet) -> tuple[int, list[int]]:
    """The first row of data, and the columns of the film and of its rating or its five counts."""
    for row, cells in enumerate(sheet.head):
        names = [cell.lower() for cell in cells[: len(sheet.columns)]]
        filled = [at for at, name in enumerate(names) if name]
        films = [at for at, name in enumerate(names) if _FILM_COLUMN.fullmatch(name)]
        stars = {found[1]: at for at, name in enumerate(names) if (found := _STAR_COLUMN.fullmatch(name))}
        if len(stars) == len(STARS) and (
            others := films or [at for at in filled if at not in stars.values()]
        ):
            return row + 1, [others[0], *(stars[key] for key in sorted(stars))]
        if films and "rating" in names:
            return row + 1, [films[0], names.index("rating")]
        if sum(map(is_number, names)) > 1:  # no header: u.data has four columns
            used = sorted({at for below in sheet.head[row:] for at, cell in enumerate(below) if cell})
            if len(used) == 4:
                return row, used[1:3]
        if len(filled) > 3:
            break
    raise QuantbanditError(f"{sheet.origin.label} is not a table of ratings. {_FORMS}")
