"""Stand-ins for Tushare and Yahoo, against which the real clients run.

    with fake_tushare(daily_rows(), monkeypatch) as service:
        market = qb.load(CODES, "2024-03-04", "2024-03-06")
    service.requests

Both serve a frame in the layout of Tushare's `daily`. Inside either block, waits are recorded in
`service.waits` and take no time.
"""

import atexit
import json
import tempfile
import threading
import time
from contextlib import contextmanager
from functools import cache
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, unquote, urlsplit

import numpy as np
import pandas as pd
import requests

from quantbandit.data.sources import base

TOKEN = "0123456789abcdef" * 3 + "01234567"
CODES = ["000001.SZ", "000002.SZ", "600000.SH"]
NO_PERMISSION = (
    40203,
    "抱歉，您没有接口访问权限，权限的具体详情访问：https://tushare.pro/document/1?doc_id=108。",
)
PER_MINUTE = (
    40203,
    "抱歉，您每分钟最多访问该接口200次，权限的具体详情访问：https://tushare.pro/document/1?doc_id=108。",
)


def daily_rows(codes=CODES, first="2024-03-01", last="2024-03-29", seed=0):
    """Invented rows of `daily` for every weekday, with `is_st`."""
    rng, days, frames = np.random.default_rng(seed), pd.bdate_range(first, last), []
    for code in codes:
        path = (10 * np.cumprod(1 + rng.uniform(-0.03, 0.03, len(days) + 1))).round(2)
        before, close, lots = path[:-1], path[1:], rng.integers(1e5, 1e6, len(days)) / 100
        rows = {"ts_code": code, "trade_date": days.strftime("%Y%m%d"), "open": before}
        rows |= {"high": np.maximum(before, close), "low": np.minimum(before, close), "close": close}
        rows |= {
            "pre_close": before,
            "vol": lots,
            "amount": (lots * (before + close) / 20).round(3),
            "is_st": 0,
        }
        frames.append(pd.DataFrame(rows))
    return pd.concat(frames, ignore_index=True)


class _Service:
    def __init__(self, monkeypatch):
        self.requests, self.waits = [], []
        self.fault = lambda request: None  # a test's say in each answer
        monkeypatch.setattr(base, "pause", self.waits.append)

    def fail(self, fault, times=10**6, when=lambda request: True):
        """Answer the next `times` requests for which `when` holds with `fault`."""
        left = iter(range(times))
        self.fault = lambda request: fault if when(request) and next(left, None) is not None else None


class FakeTushare(_Service):
    """A request is its parameters plus `api`. A fault is `(code, message)`, an HTTP status, or one of
    "html", "slow" and "hang up". An endpoint that is not in `tables` is refused for want of permission.
    """

    def __init__(self, daily, monkeypatch, paid):
        super().__init__(monkeypatch)
        daily = daily.astype({"trade_date": str})
        self.tables, self.cap = {"daily": daily}, 6000
        if paid:
            changes = daily[daily["is_st"] != daily.groupby("ts_code")["is_st"].shift()]
            names = changes.assign(name=np.where(changes["is_st"], "*ST样本", "样本"), end_date=None)
            self.tables["namechange"] = names.rename(columns={"trade_date": "start_date"})
            basics = {"name": "样本", "list_status": "L", "list_date": None, "delist_date": None}
            self.tables["stock_basic"] = daily[["ts_code"]].drop_duplicates().assign(**basics)

    def asked(self, api="daily"):
        return [request for request in self.requests if request["api"] == api]

    def answer(self, body):
        request = {"api": body["api_name"]} | {name: value for name, value in body["params"].items() if value}
        self.requests.append(request)
        if fault := self.fault(request):
            return fault
        if body["token"] != TOKEN:
            return 40101, "您的token不对，请确认。"
        if (rows := self.tables.get(request["api"])) is None:
            return NO_PERMISSION
        for name in {"ts_code", "index_code", "list_status"} & request.keys():
            rows = rows[rows[name].isin(request[name].split(","))]
        if "trade_date" in rows:
            rows = rows[rows["trade_date"].between(request["start_date"], request["end_date"])]
            rows = rows.sort_values("trade_date", ascending=False, kind="stable")
        page = rows.iloc[: self.cap][body["fields"].split(",")].astype(object)
        items = page.where(page.notna(), None).to_numpy().tolist()
        return {"fields": list(page), "items": items, "has_more": len(rows) > self.cap, "count": -1}


class _TushareHandler(BaseHTTPRequestHandler):
    def do_POST(self):
        answer = self.server.service.answer(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
        if answer in ("slow", "hang up"):
            time.sleep(0.3 if answer == "slow" else 0)
            return
        if isinstance(answer, dict | tuple):
            code, message, data = (0, "", answer) if isinstance(answer, dict) else (*answer, None)
            text = json.dumps({"request_id": "1", "code": code, "msg": message, "data": data})
        else:
            text = "<html>Oops</html>"
        self.send_response(answer if isinstance(answer, int) else 200)
        self.send_header("Content-Type", "application/json; charset=utf-8")
        self.end_headers()
        self.wfile.write(text.encode())

    def log_message(self, *arguments):
        pass


@contextmanager
def fake_tushare(daily, monkeypatch, paid=False):
    """Serve `daily` on loopback and set the token. A `paid` account also gets names and ST status.

    The address is in the environment, so child processes reach the fake too.
    """
    with ThreadingHTTPServer(("127.0.0.1", 0), _TushareHandler) as server:
        server.service = FakeTushare(daily, monkeypatch, paid)
        monkeypatch.setenv("QUANTBANDIT_TUSHARE_URL", f"http://127.0.0.1:{server.server_port}/dataapi")
        monkeypatch.setenv("TUSHARE_TOKEN", TOKEN)
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        threading.Thread(target=server.serve_forever, args=(0.005,), daemon=True).start()
        try:
            yield server.service
        finally:
            server.shutdown()


class FakeYahoo(_Service, requests.adapters.BaseAdapter):
    """The transport of yfinance's session. A request is a chart's parameters plus `symbol`.

    `rows` may have `adjclose` and `dividend` columns. A fault is an HTTP status, an exception to raise,
    or the description of an error in the chart.
    """

    def __init__(self, daily, monkeypatch):
        super().__init__(monkeypatch)
        self.rows = daily

    def send(self, prepared, **options):
        url = urlsplit(prepared.url)
        status, text = (200, "crumb") if url.path.endswith("getcrumb") else (404, "{}")
        if "/chart/" in url.path:
            request = dict(parse_qsl(url.query), symbol=unquote(url.path.rpartition("/")[2]))
            self.requests.append(request)
            status, text = self._chart(request)
        response = requests.Response()
        response.status_code, response._content, response.url = status, text.encode(), prepared.url
        response.request = prepared
        return response

    def close(self):
        pass

    def asked(self):
        """The symbol, first day and excluded last day of each request for prices."""
        days = lambda request: (f"{_shanghai(request[key]):%Y-%m-%d}" for key in ("period1", "period2"))  # noqa: E731
        return [(request["symbol"], *days(request)) for request in self.requests if "period1" in request]

    def _chart(self, request):
        fault = self.fault(request)
        if isinstance(fault, Exception):
            raise fault
        if isinstance(fault, int):
            return fault, "<html>Oops</html>"
        rows = self.rows[self.rows["ts_code"].str.replace(".SH", ".SS") == request["symbol"]]
        if fault or rows.empty:
            error = {"code": "Not Found", "description": fault or "No data found, symbol may be delisted"}
            return 404, json.dumps({"chart": {"result": None, "error": error}})
        opening = pd.to_datetime(rows["trade_date"].astype(str)) + pd.Timedelta("1h30min")
        rows = rows.assign(
            time=opening.to_numpy().astype("M8[s]").astype(int), volume=(rows["vol"] * 100).round()
        )
        rows = rows[
            rows["time"].between(int(request.get("period1", 0)), int(request.get("period2", 2**40)) - 1)
        ]
        cells = rows.astype(object).where(rows.notna(), None).to_dict("list")
        quote = {name: cells[name] for name in ("open", "high", "low", "close", "volume")}
        meta = {"currency": "CNY", "instrumentType": "EQUITY", "priceHint": 2, "validRanges": ["1d", "max"]}
        chart = {"meta": meta | {"exchangeTimezoneName": "Asia/Shanghai"}, "indicators": {"quote": [{}]}}
        if len(rows):
            chart |= {"timestamp": cells["time"], "indicators": {"quote": [quote]}}
            if "adjclose" in cells:
                chart["indicators"]["adjclose"] = [{"adjclose": cells["adjclose"]}]
            paid = zip(cells["time"], cells.get("dividend", []), strict=False)
            if dividends := {str(day): {"amount": amount, "date": day} for day, amount in paid if amount}:
                chart["events"] = {"dividends": dividends}
        return 200, json.dumps({"chart": {"error": None, "result": [chart]}})


def _shanghai(seconds):
    return pd.Timestamp(int(seconds), unit="s", tz="Asia/Shanghai")


@contextmanager
def fake_yahoo(daily, monkeypatch):
    """Answer all of yfinance's requests from `daily`, in this process and with no socket."""
    import yfinance

    service, session = FakeYahoo(daily, monkeypatch), requests.Session()
    session.mount("https://", service)
    session.mount("http://", service)
    shared = yfinance.data.YfData()
    monkeypatch.setattr(shared, "_session", session)
    _yfinance_folder()
    yield service


@cache
def _yfinance_folder():
    """yfinance opens its cache of time zones once a process, so the folder lasts as long."""
    import yfinance

    folder = tempfile.TemporaryDirectory()
    atexit.register(folder.cleanup)
    yfinance.set_tz_cache_location(folder.name)
