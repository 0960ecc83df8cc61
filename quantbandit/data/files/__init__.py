"""Reading the price files that people have."""

from pathlib import Path
from typing import Any

import pandas as pd

from quantbandit.data.codes import normalise_code
from quantbandit.data.market import About, Market

_NAMES = {"ts_code": "code", "trade_date": "date", "vol": "volume", "first_trade_date": "listed"}


def parse_dates(cells: pd.Series, *, dayfirst: bool | None = None) -> pd.Series:
    """The days written in `cells`; NaT where a cell is blank."""
    return pd.to_datetime(cells.astype(str), format="ISO8601").dt.as_unit("ns")


def read_table(path: Any, wanted: Any, *, dayfirst: bool | None = None) -> pd.DataFrame:
    """Those of the `wanted` columns that a file has, under our names, indexed by line number.

    The first of `wanted` is required; a file with no header is taken to list it alone. `code` comes
    normalised, `name` as text, and `listed`, `entered`, `left` and `delisted` as days, NaT where blank.
    """
    table = pd.read_csv(path, dtype=str).rename(columns=_NAMES)
    table = table[[name for name in wanted if name in table]]
    dates = {
        name: parse_dates(table[name]) for name in ("listed", "entered", "left", "delisted") if name in table
    }
    return table.assign(code=table["code"].map(normalise_code), **dates).set_axis(table.index + 2)


def read_prices(source: Any, *, adjusted: bool | None = None, dayfirst: bool | None = None) -> Market:
    """The market in a file, several, or a DataFrame."""
    sources = source if isinstance(source, list | tuple) else [source]
    bars = pd.concat([each if isinstance(each, pd.DataFrame) else pd.read_csv(each) for each in sources])
    if "vol" in bars:
        bars = bars.assign(vol=bars["vol"] * 100, amount=bars["amount"] * 1000)
    bars = bars.rename(columns=_NAMES)
    bars = bars.assign(date=parse_dates(bars["date"]), code=bars["code"].map(normalise_code))
    name = "prices" if isinstance(sources[0], pd.DataFrame) else Path(sources[0]).name
    stocks = pd.DataFrame({"adjusted": bool(adjusted)}, bars["code"].unique())
    return Market.from_bars(bars, stocks, about=About(name=name, source=name))
