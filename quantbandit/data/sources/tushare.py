"""Tushare: raw bars with the exchange's reference prices, which a free account may ask for."""

from __future__ import annotations

from collections import defaultdict

import numpy as np
import pandas as pd

from quantbandit._progress import log
from quantbandit.data.calendar import ONE_DAY, day_of, in_china
from quantbandit.data.files.bars import scaled
from quantbandit.data.market import PRICES, Market
from quantbandit.data.pieces import IS_ST, History, split_market
from quantbandit.data.sources.base import ServiceError, Source
from quantbandit.data.sources.tushare_client import Client, find_token
from quantbandit.data.universes import is_index
from quantbandit.errors import QuantbanditError

_ROWS = 5800  # a call, under the cap of 6,000
_WINDOW = 8000 * ONE_DAY  # has fewer weekdays than that
_MOST_CODES = 50
_BAR_FIELDS = "ts_code,trade_date,open,high,low,close,pre_close,vol,amount"
_EXCHANGES = {"SZ": "SZSE", "SH": "SSE", "BJ": "BSE"}
_EXTRAS = {"stock_basic": "names and delisting dates", "namechange": "ST status"}


class Tushare(Source):
    """Bars from `daily`; ST status, names, delisting dates and indices where the account allows."""

    name = "Tushare"
    adjusted = False
    has_index = True

    def __init__(self) -> None:
        self._client = Client()
        self._longest: dict[str, int] = defaultdict(int)
        self._refused: set[str] = set()
        self._lists: dict[tuple[str, str], pd.DataFrame] = {}

    @classmethod
    def suits(cls, code: str) -> bool:
        return in_china(code) and bool(find_token())

    def batch_size(self, first: np.datetime64, last: np.datetime64) -> int:
        weekdays = int(np.busday_count(first, last + ONE_DAY))
        return min(_ROWS // (weekdays + 1), _MOST_CODES) or 1

    def fetch(self, codes: list[str], first: np.datetime64, last: np.datetime64) -> list[History]:
        for code in codes:
            if not in_china(code):
                raise QuantbanditError(f"Tushare has no prices of {code}; choose --source yahoo.")
        stocks = [code for code in codes if not is_index(code)]
        asks = [("index_daily", [code]) for code in codes if is_index(code)] + [("daily", stocks)]
        answers = [
            answer
            for endpoint, group in asks
            for since in np.arange(first, last + ONE_DAY, _WINDOW)
            for answer in self._bars(endpoint, group, since, min(since + _WINDOW - ONE_DAY, last))
        ]
        if not answers or (bars := _traded(pd.concat(answers))).empty:
            return []
        kinds = pd.DataFrame({"dividends": [code in stocks for code in codes]}, codes)
        histories = split_market(Market.from_bars(bars, kinds), self.name, (first, last))
        for history in histories:
            if history.code in stocks:
                history.facts = self._facts(history.code)
                piece = history.pieces[0]
                piece.bars[:, IS_ST] = self._st_status(history, piece.days)
        return histories

    def snapshots(self, index: str, first: np.datetime64, last: np.datetime64) -> pd.DataFrame:
        """An index's members on each day for which Tushare lists them: `date`, `code` and `weight`."""
        found = [pd.DataFrame({"date": np.empty(0, "M8[s]"), "code": "", "weight": 0.0})]
        while first <= last:
            rows = self._dated("index_weight", "trade_date,con_code,weight", first, last, index_code=index)
            if rows.empty:
                break
            # The cap may have cut the oldest snapshot short, so it is kept only when it came alone.
            oldest = rows["date"].min()
            alone = oldest == rows["date"].max()
            rows = rows.rename(columns={"con_code": "code"}).astype({"weight": float})
            found.append(rows if alone else rows[rows["date"] > oldest])
            last = day_of(oldest) - ONE_DAY * int(alone)
        return pd.concat(found)

    def _bars(
        self, endpoint: str, codes: list[str], first: np.datetime64, last: np.datetime64
    ) -> list[pd.DataFrame]:
        """The answers that together hold a window's bars, whatever the server's cap really is.

        A cap drops the oldest rows and says nothing. An answer shorter than an earlier one cannot have
        met it; after any other, each code is asked for the days before its oldest row.
        """
        answers, pending = [], [(codes, last)] if codes else []
        while pending:
            codes, last = pending.pop()
            rows = self._dated(endpoint, _BAR_FIELDS, first, last, ts_code=",".join(codes))
            length, rows = len(rows), rows[rows["ts_code"].isin(codes)]
            if rows.empty:
                continue
            answers.append(rows)
            if length >= self._longest[endpoint]:
                self._longest[endpoint] = length
                oldest, earlier = rows.groupby("ts_code")["date"].min(), defaultdict(list)
                for code in codes:
                    earlier[day_of(oldest[code]) - ONE_DAY if code in oldest else last].append(code)
                pending += [
                    (group, day) for day, group in earlier.items() if np.busday_count(first, day + ONE_DAY)
                ]
        return answers

    def _dated(
        self, endpoint: str, fields: str, first: np.datetime64, last: np.datetime64, **parameters: str
    ) -> pd.DataFrame:
        window = {"start_date": str(first).replace("-", ""), "end_date": str(last).replace("-", "")}
        rows = self.patiently(lambda: self._client.query(endpoint, fields, **window, **parameters))
        dates = _days(rows["trade_date"])
        if dates.isna().any():
            raise ServiceError(f"Tushare's answer to `{endpoint}` has a row with no date.")
        return rows.drop(columns="trade_date").assign(date=dates)[dates.between(first, last)]

    def _extra(self, endpoint: str, fields: str, **parameters: str) -> pd.DataFrame | None:
        """An answer that a run can do without. After one failure the endpoint is left alone."""
        if endpoint not in self._refused:
            try:
                return self.patiently(lambda: self._client.query(endpoint, fields, **parameters))
            except ServiceError as error:
                self._refused.add(endpoint)
                log.info(f"Going on without {_EXTRAS[endpoint]}. {error}")
        return None

    def _facts(self, code: str) -> dict[str, str]:
        for status in "LDP":  # listed, delisted, listing suspended
            exchange = _EXCHANGES[code[-2:]]
            if (exchange, status) not in self._lists:
                fields = "ts_code,name,list_date,delist_date"
                rows = self._extra("stock_basic", fields, exchange=exchange, list_status=status)
                if rows is None:
                    break
                dates = {"listed": rows.pop("list_date"), "delisted": rows.pop("delist_date")}
                rows = rows.assign(
                    **{name: _days(days).dt.strftime("%Y-%m-%d") for name, days in dates.items()}
                )
                self._lists[exchange, status] = rows.drop_duplicates("ts_code").set_index("ts_code")
            if code in self._lists[exchange, status].index:
                return self._lists[exchange, status].loc[code].dropna().to_dict()
        return {}

    def _st_status(self, history: History, days: np.ndarray) -> np.ndarray | float:
        """1 on the days when the stock's name held "ST", else 0; NaN if Tushare will not say."""
        names = self._extra("namechange", "name,start_date,end_date", ts_code=history.code)
        if names is None or (names.empty and "ST" in history.facts.get("name", "")):
            return np.nan
        names = names.assign(start_date=_days(names["start_date"]), end_date=_days(names["end_date"]))
        status = np.zeros(len(days))
        # A later name overrules an earlier one that was left open, and an end date overrules its absence.
        for name, since, until in names.sort_values(
            ["start_date", "end_date"], na_position="first"
        ).to_numpy():
            named = days >= since.to_datetime64()
            status[named] = ("ST" in str(name)) & ~(days[named] > until.to_datetime64())
        return status


def _days(cells: pd.Series) -> pd.Series:
    return pd.to_datetime(cells.astype(str), format="%Y%m%d", errors="coerce")


def _traded(rows: pd.DataFrame) -> pd.DataFrame:
    """Rows of `daily` as bars, in shares and yuan."""
    rows = rows.drop_duplicates(ignore_index=True).rename(columns={"ts_code": "code"})
    numbers = rows[[*PRICES, "vol", "amount"]].apply(pd.to_numeric, errors="coerce").astype(float)
    units = {
        "volume": scaled(numbers["vol"].to_numpy(), 2),
        "amount": scaled(numbers["amount"].to_numpy(), 3),
    }
    bars = rows.assign(**numbers).assign(**units)
    bars = bars[bars["volume"] != 0].sort_values("date")
    # Only a listing day may lack its reference price: the last close is no stand-in on an ex-date.
    blank = bars["close"].isna() | (bars["pre_close"].isna() & bars["code"].duplicated())
    for code, day in bars.loc[blank, ["code", "date"]].to_numpy():
        raise QuantbanditError(f"Tushare has no close or no pre_close for {code} on {day:%Y-%m-%d}.")
    return bars
