"""Universes: which stocks a run may hold, and from when to when."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from pathlib import Path

import pandas as pd

from quantbandit.data.cache import BARS, Cache
from quantbandit.data.calendar import in_china
from quantbandit.data.codes import normalise_code
from quantbandit.data.demo import PAPER_END, PAPER_START
from quantbandit.data.files import read_table
from quantbandit.data.market import About
from quantbandit.errors import QuantbanditError, unknown

UniverseLike = str | os.PathLike[str] | Iterable[str | int]

SHENZHEN_100 = "399330.SZ"
DATES = ("listed", "entered", "left", "delisted")
_SHIPPED = {  # the day on which the members enter, and what every output must say
    "sz100": (None, "sz100 is 100 stocks sampled by code, not the Shenzhen 100 index."),
    "sz-large100": ("2016-06-30", "sz-large100 is the 100 largest Shenzhen stocks on 2016-06-30."),
}
NAMES = ("demo", *_SHIPPED)
_TICKER = re.compile(r"(?=.*[A-Z])[A-Z0-9^][A-Z0-9.=&-]{0,19}")
# Nearly a Chinese code, and not one of the other markets that number their stocks with six digits.
_MISTYPED = re.compile(r"\d[\dA-Z]{5}|(SZ|SH)\d+|\d{6,}\.(?!K[SQ]$|BO$|TWO?$|T$).*")


@dataclass(frozen=True)
class Universe:
    """`members` has a row for each stay of a stock: `code`, `name` and `DATES`, NaT where open."""

    members: pd.DataFrame
    about: About

    @classmethod
    def of(cls, members: pd.DataFrame, about: About) -> Universe:
        """A universe from a table with `code` and any of the other columns."""
        table = members.reindex(columns=["code", "name", *DATES]).astype(dict.fromkeys(DATES, "M8[ns]"))
        for since, until in (("entered", "left"), ("listed", "delisted")):
            for code in table["code"][table[until] < table[since]]:
                raise QuantbanditError(
                    f"In {about.name}, {code} has its {until} date before its {since} date."
                )
        if table.empty:
            raise QuantbanditError("The universe has no codes.")
        return cls(table.drop_duplicates(), about)


def is_index(code: str) -> bool:
    """Whether a code is that of a Shenzhen or Shanghai index."""
    return re.fullmatch(r"399\d{3}\.SZ|000\d{3}\.SH", code) is not None


def listing(codes: Sequence[str], most: int = 10) -> str:
    """Codes for a message, cut short if they are many."""
    return ", ".join(codes[:most]) + (f" and {len(codes) - most} more" if len(codes) > most else "")


def find_universe(given: UniverseLike, cache: Cache) -> Universe:
    """The universe of a shipped name, a file, or codes in a list or with commas between them."""
    if isinstance(given, str) and (name := given.strip().lower()) in _SHIPPED:
        entered, note = _SHIPPED[name]
        members = _shipped(name).assign(entered=entered)
        return Universe.of(members, About(name, start=PAPER_START, end=PAPER_END, notes=(note,)))
    if isinstance(given, os.PathLike) or (isinstance(given, str) and _is_path(given)):
        path = Path(given).expanduser()
        if not path.is_file():
            raise QuantbanditError(
                f"There is no file of codes at {path}. A folder of prices goes in --prices."
            )
        members = read_table(path, ["code", "name", *DATES])
        members["code"] = [_known_code(code, cache) for code in members["code"]]
        return Universe.of(members, About(path.name))
    if not isinstance(given, Iterable):
        given = str(given)
    words = [word for word in re.split(r"[,，]", given) if word.strip()] if isinstance(given, str) else given
    lone = isinstance(given, str) and words == [given]
    codes = sorted({_known_code(word, cache, lone) for word in words})
    name = ", ".join(codes) if len(codes) <= 3 else f"{len(codes)} stocks"
    return Universe.of(pd.DataFrame({"code": codes}), About(name))


def _shipped(name: str) -> pd.DataFrame:
    return pd.read_csv(Path(__file__).with_name("members") / f"{name}.csv", dtype=str)


def _is_path(text: str) -> bool:
    named_as_one = re.search(r"[/\\]|\.(csv|tsv|txt|xlsx?|parquet|gz)$", text, re.IGNORECASE)
    return bool(named_as_one) or os.path.isfile(text)  # noqa: PTH113 (Path raises on a long list of codes)


def _known_code(word: object, cache: Cache, lone: bool = False) -> str:
    """A cached code, a possible Chinese one or a ticker. A `lone` word may be a universe's name mistyped."""
    code = normalise_code(word)
    for spelling in (code, code.upper()):
        if cache.path(BARS, spelling).is_file():
            return spelling
    if in_china(code.upper()):
        if is_index(code) or normalise_code(code[:6]) == code:
            return code
    elif lone and (not code.isupper() or get_close_matches(code.lower(), NAMES, cutoff=0.8)):
        if not code.isdigit():
            raise unknown("universe", code, NAMES)
    elif _TICKER.fullmatch(code.upper()) and not _MISTYPED.fullmatch(code.upper()) and isinstance(word, str):
        return code.upper()
    known = {*cache.codes(), *(code for name in _SHIPPED for code in _shipped(name)["code"])}
    raise unknown("code", code, sorted(known))
