import numpy as np
import pandas as pd
import pytest

from quantbandit.data.calendar import final_day, last_closed_day, next_trading_day


@pytest.mark.parametrize(
    ("day", "expected"),
    [
        ("2024-03-04", "2024-03-05"),
        ("2024-03-09", "2024-03-11"),
        ("2020-01-23", "2020-02-03"),
        ("2024-02-08", "2024-02-19"),
    ],
)
def test_next_trading_day(day, expected):
    assert next_trading_day(day) == pd.Timestamp(expected)


@pytest.mark.parametrize(
    ("now", "expected"),
    [
        ("2024-03-05 16:59", "2024-03-04"),
        ("2024-03-05 17:00", "2024-03-05"),
        ("2024-03-05 09:00+00:00", "2024-03-05"),
        ("2024-03-05 20:00-05:00", "2024-03-05"),
        ("2024-02-19 10:00", "2024-02-08"),
    ],
)
def test_last_closed_day(now, expected):
    assert last_closed_day(now) == pd.Timestamp(expected)


def test_the_calendar_matches_the_days_that_shenzhen_traded(real_data):
    days = list(pd.to_datetime(pd.read_csv(real_data / "399330.SZ.csv", dtype=str)["trade_date"]))
    assert [next_trading_day(day) for day in days[:-1]] == days[1:]


def test_past_the_known_holidays_weekdays_count_with_a_warning(caplog):
    assert next_trading_day("2099-01-02") == pd.Timestamp("2099-01-05")
    assert "2099-01-05 may be one" in caplog.text


def test_elsewhere_a_day_is_final_only_when_new_york_has_closed():
    assert final_day(False, "2024-03-05 15:59-05:00") == np.datetime64("2024-03-04")
    assert final_day(False, "2024-03-05 21:00-05:00") == np.datetime64("2024-03-05")
