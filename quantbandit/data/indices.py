"""An index as a universe: its members as they stood each day, from Tushare's monthly snapshots."""

from __future__ import annotations

import numpy as np
import pandas as pd

from quantbandit.data.cache import MEMBERS, Cache
from quantbandit.data.calendar import ONE_DAY, trades_between
from quantbandit.data.market import About
from quantbandit.data.sources.base import ServiceError
from quantbandit.data.sources.tushare import Tushare
from quantbandit.data.universes import SHENZHEN_100, Universe, listing
from quantbandit.errors import QuantbanditError

_LOOK_BACK = 200 * ONE_DAY  # for the snapshot in force on the first day, since months go missing
_LATE = 62 * ONE_DAY  # a snapshot may be published long after its date


def cached_span(index: str, cache: Cache) -> tuple[np.datetime64, np.datetime64] | None:
    """The days for which the members of `index` are cached."""
    found = cache.read(MEMBERS, index)
    return (np.datetime64(found[0]["first"]), np.datetime64(found[0]["last"])) if found else None


def index_universe(
    index: str, first: np.datetime64, last: np.datetime64, cache: Cache, offline: bool
) -> Universe:
    """The members of `index` from `first` to `last`.

    A stock enters on the date of the first snapshot that holds it and leaves on the date of the first
    that does not, so nothing is known early.
    """
    held = cached_span(index, cache)
    if not held or first < held[0] or trades_between(index, held[1] + ONE_DAY, last):
        try:
            if offline:
                raise ServiceError("--offline forbids asking for them.")
            _download(index, first, last, cache)
        except ServiceError as error:
            raise QuantbanditError(
                f"The members of {index} from {first} to {last} are not cached, and only Tushare has them. "
                f"{error} A file of codes with `entered` and `left` dates can stand in as the universe, "
                "with its prices from `quantbandit data import FILE`."
            ) from None
    rows = _cached(index, cache)
    rows = rows[rows["date"] <= last]
    snapshots = rows.groupby("date")
    sound = snapshots["weight"].sum().between(97, 103)
    if index in (SHENZHEN_100, "399004.SZ"):
        sound &= snapshots["code"].agg(lambda codes: len(codes) == codes.str.endswith(".SZ").sum() == 100)
    if not sound.any():
        raise QuantbanditError(f"Tushare has no sound list of the members of {index} up to {last}.")

    notes = []
    if len(unsound := sound.index[~sound]):
        days = listing(list(unsound.strftime("%Y-%m-%d")))
        notes.append(f"Tushare's lists of the members of {index} on {days} are faulty and were passed over.")
    if (known := sound.idxmax()) > first:
        notes.append(f"The members of {index} are known only from {known:%Y-%m-%d}.")
    rows = rows[rows["date"].isin(sound.index[sound])]
    return Universe.of(_stays(rows), About(f"members of {index}", notes=tuple(notes)))


def _stays(rows: pd.DataFrame) -> pd.DataFrame:
    row, dates = pd.factorize(rows["date"], sort=True)
    column, codes = pd.factorize(rows["code"], sort=True)
    inside = np.zeros((len(codes), len(dates) + 2), dtype=int)
    inside[column, row + 1] = 1
    (stock, entered), (_, left) = np.nonzero(np.diff(inside) > 0), np.nonzero(np.diff(inside) < 0)
    days = np.append(dates.to_numpy(), np.datetime64("NaT", "D"))
    return pd.DataFrame({"code": codes[stock], "entered": days[entered], "left": days[left]})


def _cached(index: str, cache: Cache) -> pd.DataFrame:
    found = cache.read(MEMBERS, index)
    return found[1].to_pandas(date_as_object=False) if found else pd.DataFrame()


def _download(index: str, first: np.datetime64, last: np.datetime64, cache: Cache) -> None:
    source, held = Tushare(), cached_span(index, cache)
    spans = [(first - _LOOK_BACK, last)]
    if held:
        spans = [(first - _LOOK_BACK, held[0])] * bool(first < held[0])
        spans += [(held[1] - _LATE, last)] * bool(last > held[1])
    answers = [source.snapshots(index, *span) for span in spans]
    with cache.locked():
        rows = pd.concat([_cached(index, cache), *answers]).drop_duplicates(["date", "code"], keep="last")
        if rows.empty:
            raise ServiceError("Tushare lists none.")
        # Another process may have written since: its span counts only if it meets this one.
        for span in (held, cached_span(index, cache)):
            if span and (span is held or (span[0] <= last and first <= span[1])):
                first, last = min(first, span[0]), max(last, span[1])
        rows = rows.sort_values(["date", "code"])
        columns = [
            rows["date"].to_numpy().astype("M8[D]"),
            rows["code"].to_numpy(),
            rows["weight"].to_numpy(),
        ]
        cache.write(MEMBERS, index, {"source": source.name, "first": str(first), "last": str(last)}, columns)
