import pandas as pd
import pytest

from quantbandit.data import calendar
from tests.data.fakes import daily_rows, fake_tushare, fake_yahoo


@pytest.fixture
def tushare(monkeypatch):
    with fake_tushare(daily_rows(), monkeypatch) as service:
        yield service


@pytest.fixture
def yahoo(monkeypatch):
    with fake_yahoo(daily_rows(), monkeypatch) as service:
        yield service


@pytest.fixture
def set_clock(monkeypatch):
    """Set the time, in China."""
    return lambda now: monkeypatch.setattr(calendar, "clock", lambda: pd.Timestamp(now, tz="Asia/Shanghai"))
