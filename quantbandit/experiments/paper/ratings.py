"""MovieLens ratings as counts of stars by film, from a file or from GroupLens."""

import csv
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
from quantbandit.errors import QuantbanditError

STARS = np.arange(1, 6)
ARCHIVE_URL = "https://files.grouplens.org/datasets/movielens/ml-100k.zip"
RATINGS_MD5 = "6e47046882bad158b0efbb84cd5cb987"
MOST_BYTES = 30_000_000

_MEMBER = "ml-100k/u.data"
_HEAD_LINES = 20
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
    try:
        _check_size(path.stat().st_size)
        content = path.read_bytes()
        return _counts(_unzipped(content) if path.suffix.lower() == ".zip" else content)
    except (QuantbanditError, csv.Error) as error:
        raise QuantbanditError(f"{path}: {error}") from None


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
        _check_size(len(archive))
        if not _is_genuine(content := _unzipped(archive)):
            raise QuantbanditError("Its ratings do not have the expected MD5 hash.")
    except (OSError, HTTPException, QuantbanditError) as error:
        raise QuantbanditError(f"The download failed: {str(error).rstrip('.')}. {way_out}") from None
    path.parent.mkdir(parents=True, exist_ok=True)
    with replacing(path) as scratch:
        scratch.write_bytes(content)
    return path


def _is_genuine(content: bytes) -> bool:
    return hashlib.md5(content, usedforsecurity=False).hexdigest() == RATINGS_MD5


def _check_size(size: int) -> None:
    if size > MOST_BYTES:
        raise QuantbanditError(f"It is over the limit of {MOST_BYTES // 10**6} MB for ratings.")


def _unzipped(content: bytes) -> bytes:
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            _check_size(archive.getinfo(_MEMBER).file_size)
            return archive.read(_MEMBER)
    except (zipfile.BadZipFile, zlib.error, KeyError):
        raise QuantbanditError(f"It is not a whole zip archive with {_MEMBER} in it.") from None


def _counts(content: bytes) -> pd.DataFrame:
    lines = content.decode("utf-8-sig", "replace").splitlines()
    head = "\n".join(lines[: 2 * _HEAD_LINES])
    separator = max("\t;,|", key=head.count) if re.search(r"\d\W*[\t;,|]\W*\d", head) else " "
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    rows = {reader.line_num: row for row in reader if "".join(row).strip()}
    first, columns = _layout(rows)
    cells = pd.DataFrame.from_dict({line: row for line, row in rows.items() if line >= first}, "index")
    cells = cells.reindex(columns=columns).fillna("").astype(str)
    films, numbers = cells.iloc[:, 0].str.strip(), cells.iloc[:, 1:].apply(pd.to_numeric, errors="coerce")
    if tallied := len(columns) > 2:
        valid = ((numbers >= 0) & (numbers < 1e12) & (numbers % 1 == 0)).all(axis=1) & ~films.duplicated()
        valid &= ~films.str.lower().isin(["total", "totals", "sum"])
    else:
        valid = numbers.iloc[:, 0].isin(STARS)
    if not (valid := valid & (films != "")).all():
        needed = "a new film and five whole counts" if tallied else "a film and a whole rating from 1 to 5"
        raise QuantbanditError(
            f"Line {valid.idxmin()} should have {needed}: {lines[valid.idxmin() - 1][:80]!r}."
        )
    table = numbers.to_numpy() if tallied else numbers.to_numpy() == STARS
    counts = pd.DataFrame(table.astype(np.int64), films.to_numpy(), STARS).groupby(level=0).sum()
    counts = counts[counts.sum(axis=1) > 0].sort_index(key=lambda names: names.str.zfill(20))
    if counts.empty:
        raise QuantbanditError("It has no ratings.")
    return counts.rename_axis(index="film", columns="stars")


def _layout(rows: dict[int, list[str]]) -> tuple[int, list[int]]:
    """The first line of data, and the columns of the film and of its rating or its five counts."""
    for line, row in list(rows.items())[:_HEAD_LINES]:
        names = [cell.strip().lower() for cell in row]
        filled = [at for at, name in enumerate(names) if name]
        if all(re.fullmatch(r"[\d.]+", names[at]) for at in filled):
            if len(filled) in (4, 6):
                return line, filled[1:3] if len(filled) == 4 else filled
            continue
        films = [at for at, name in enumerate(names) if _FILM_COLUMN.fullmatch(name)]
        stars = {found[1]: at for at, name in enumerate(names) if (found := _STAR_COLUMN.fullmatch(name))}
        if len(stars) == len(STARS):
            return line + 1, [*(films or filled)[:1], *(stars[key] for key in sorted(stars))]
        if films and "rating" in names:
            return line + 1, [films[0], names.index("rating")]
        if len(filled) >= 4:
            break
    raise QuantbanditError(f"It is not a table of ratings. {_FORMS}")
