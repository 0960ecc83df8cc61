"""Tushare's own client, made safe: over TLS, at a set rate, with its failures told apart."""

from __future__ import annotations

import os
import re
import time
from collections import defaultdict, deque
from pathlib import Path
from urllib.parse import urlsplit

import pandas as pd

from quantbandit._progress import log
from quantbandit.data.sources import base
from quantbandit.data.sources.base import PassingFault, Refused, ServiceError, Throttled, Unreachable
from quantbandit.errors import QuantbanditError

ADDRESS = "https://api.tushare.pro/dataapi"
_ADDRESS_ATTRIBUTE = "_DataApi__http_url"  # the client has no option for it
_FREE_RATE = 50
_LIMIT = ".*(频率超限|最多访问)"
# One error code covers several causes, so the text decides. Limits come first: they mention permission too.
_FAILURES: list[tuple[str, type[ServiceError], str]] = [
    (r"^(?!daily )(?=.*\D[12]次)(?=.*分钟)" + _LIMIT, Refused, "allows this account almost no calls to `{}`"),
    ("^(?=.*分钟)" + _LIMIT, Throttled, "has reached this account's per-minute limit for `{}`"),
    ("^(?=.*小时)" + _LIMIT, Refused, "says that this hour's quota for `{}` is spent; try again in an hour"),
    (_LIMIT, Refused, "says that today's quota for `{}` is spent; try again tomorrow"),
    ("权限", Refused, "says that this account has no permission for `{}`, which takes more points"),
    ("ip数量", Refused, "says that this account is in use from too many IP addresses"),
    (
        "token",
        Refused,
        "does not accept the token; check TUSHARE_TOKEN, TS_TOKEN and ~/tk.csv, in that order",
    ),
    ("接口名", Refused, "does not know the endpoint `{}`"),
    ("json格式", PassingFault, "could not read the request for `{}`"),
    ("参数", ServiceError, "rejected the parameters for `{}`"),
    ("", PassingFault, "failed to answer `{}`"),
]


def find_token() -> str:
    """The token, from where Tushare's client looks for it; empty if there is none."""
    token = os.environ.get("TUSHARE_TOKEN") or os.environ.get("TS_TOKEN")
    saved = Path.home() / "tk.csv"
    if not token and saved.is_file():
        token = "".join(saved.read_text("ascii", errors="ignore").split()[1:2])
    return (token or "").strip().strip('"')


class Client:
    """Calls to Tushare. No error that leaves here holds the token or is chained to one that might."""

    def __init__(self) -> None:
        if not find_token():
            raise Refused("Tushare needs a token: set TUSHARE_TOKEN, or choose --source yahoo.")
        self._rate, address = _rate(), _address()
        self._calls: dict[str, deque[float]] = defaultdict(lambda: deque(maxlen=self._rate))
        import tushare

        self._api = tushare.pro_api(find_token(), timeout=base.TIMEOUT)
        if not hasattr(type(self._api), _ADDRESS_ATTRIBUTE):
            raise Refused("This version of tushare cannot be pointed at its TLS address, so it is not used.")
        setattr(self._api, _ADDRESS_ATTRIBUTE, address)

    def query(self, endpoint: str, fields: str, **parameters: str) -> pd.DataFrame:
        """One call's rows, with the columns in `fields`."""
        self._keep_to_rate(endpoint)
        try:
            rows = self._api.query(endpoint, fields=fields, **parameters)
        except Exception as error:  # the client raises a bare Exception for whatever the server refuses
            failure = _explain(error, endpoint)
        else:
            if set(fields.split(",")) <= set(rows.columns):
                return rows[fields.split(",")]
            # The client turns an HTTP error into a frame with no columns.
            failure = PassingFault(
                f"Tushare answered `{endpoint}` with an HTTP error or without its columns."
            )
        raise failure

    def _keep_to_rate(self, endpoint: str) -> None:
        calls = self._calls[endpoint]
        if len(calls) == self._rate and (wait := calls[0] + 60.5 - time.monotonic()) > 0:
            if wait > 5:
                log.info(
                    f"Waiting {wait:.0f} s to keep to {self._rate} calls a minute (QUANTBANDIT_TUSHARE_RATE)."
                )
            base.pause(wait)
        calls.append(time.monotonic())


def _explain(error: Exception, endpoint: str) -> ServiceError:
    import requests

    if isinstance(error, requests.ConnectionError):
        return Unreachable(f"Tushare cannot be reached ({type(error).__name__}).")
    if isinstance(error, requests.Timeout):
        return PassingFault(f"Tushare took too long to answer `{endpoint}`.")
    if type(error) is not Exception:
        return PassingFault(f"Tushare's answer to `{endpoint}` cannot be read ({type(error).__name__}).")
    said = " ".join(str(error).split())
    kind, meaning = next(
        row[1:] for row in _FAILURES if re.search(row[0], f"{endpoint} {said[:500].lower()}")
    )
    # A server may echo the token, or a part of it.
    said = re.sub(f"{re.escape(find_token())}|[0-9a-f]{{12,}}", "***", said, flags=re.IGNORECASE)
    return kind(f"Tushare {meaning.format(endpoint)} (its words: {said[:200]}).")


def _rate() -> int:
    text = os.environ.get("QUANTBANDIT_TUSHARE_RATE", "").strip() or str(_FREE_RATE)
    if not re.fullmatch(r"[1-9][0-9]{0,8}", text):
        raise QuantbanditError(f"QUANTBANDIT_TUSHARE_RATE is {text!r}; give calls a minute, such as 200.")
    return int(text)


def _address() -> str:
    address = os.environ.get("QUANTBANDIT_TUSHARE_URL") or ADDRESS
    parts = urlsplit(address)
    if parts.scheme != "https" and parts.hostname not in ("127.0.0.1", "::1", "localhost"):
        raise QuantbanditError(
            "QUANTBANDIT_TUSHARE_URL must begin with https://, or the token would be in clear."
        )
    return address.rstrip("/")
