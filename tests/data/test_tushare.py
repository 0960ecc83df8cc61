import socket
import traceback
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from quantbandit.data import cache_folder, cache_status, import_prices, load, read_prices
from quantbandit.data.sources import base, tushare_client
from quantbandit.data.sources.tushare import Tushare
from quantbandit.errors import QuantbanditError
from tests.data.fakes import CODES, NO_PERMISSION, PER_MINUTE, TOKEN, daily_rows, fake_tushare

WINDOW = "2024-03-04", "2024-03-27"


def naming(code):
    return lambda request: code in request.get("ts_code", "")


def failure(*arguments, **options):
    with pytest.raises(QuantbanditError) as caught:
        load(*(arguments or (CODES, *WINDOW)), **options)
    return str(caught.value)


def test_the_service_the_import_and_the_file_give_the_same_bars(monkeypatch, tmp_path):
    rows = daily_rows(last="2024-03-27").drop(index=[5, 6, 19])
    rows.loc[8:12, "is_st"] = 1
    with fake_tushare(rows, monkeypatch, paid=True) as service:
        fetched = load(CODES, *WINDOW)
        service.requests.clear()
        assert load(CODES, *WINDOW).digest == fetched.digest
        assert service.requests == []
    assert fetched.about.source == "Tushare" and fetched.about.notes == ()
    rows.to_csv(file := tmp_path / "daily.csv", index=False)
    monkeypatch.setenv("QUANTBANDIT_DATA", str(tmp_path / "other"))
    import_prices(file)
    assert load(CODES, *WINDOW, offline=True).digest == fetched.digest == read_prices(file).digest


@pytest.mark.parametrize("paid", [True, False])
def test_sz100_from_an_empty_cache_is_the_imported_file(real_data, monkeypatch, tmp_path, paid):
    with fake_tushare(pd.read_csv(real_data / "sz100.csv.gz"), monkeypatch, paid) as service:
        fetched = load("sz100")
        assert len(service.asked()) < 50  # within a free account's first minute
        service.requests.clear()
        assert load("sz100").digest == fetched.digest
        assert service.requests == []
    monkeypatch.setenv("QUANTBANDIT_DATA", str(tmp_path))
    import_prices(real_data / "sz100.csv.gz")
    imported = load("sz100", offline=True)
    pd.testing.assert_frame_equal(
        *(m.bars().drop(columns="is_st") for m in (fetched, imported)), check_exact=True
    )
    assert (fetched.digest == imported.digest) == paid
    assert any("ST status unknown" in note for note in fetched.about.notes) != paid


def test_both_ends_are_included(tushare):
    (history,) = Tushare().fetch(CODES[:1], np.datetime64("2024-03-04"), np.datetime64("2024-03-06"))
    assert list(history.pieces[0].days.astype(str)) == ["2024-03-04", "2024-03-05", "2024-03-06"]
    assert (tushare.asked()[0]["start_date"], tushare.asked()[0]["end_date"]) == ("20240304", "20240306")


def test_a_row_cap_cuts_nothing(tushare):
    tushare.tables["daily"], tushare.cap = daily_rows(CODES[:1], "2024-03-04", "2024-03-12"), 3
    assert load(CODES[:1], "2024-03-04", "2024-03-12").traded.sum() == 7


@settings(max_examples=8)
@given(cap=st.integers(2, 25), dropped=st.sets(st.integers(0, 17), max_size=12))
def test_any_cap_and_any_suspensions_give_every_row(tushare, cap, dropped):
    rows = daily_rows(last="2024-03-08").drop(index=list(dropped))
    tushare.tables["daily"], tushare.cap = rows, cap
    histories = Tushare().fetch(CODES, np.datetime64("2024-03-01"), np.datetime64("2024-03-08"))
    assert [close for history in histories for close in history.pieces[0].bars[:, 3]] == list(rows["close"])


def test_every_window_is_under_the_cap(tushare):
    tushare.tables["daily"] = daily_rows(CODES[:1], "1995-01-02", "2024-03-29").assign(
        close=10.0, pre_close=10.0
    )
    assert len(load(CODES[:1], "1995-01-02", "2024-03-29").days) == len(tushare.tables["daily"]) > 6000
    for request in tushare.asked():
        assert len(pd.bdate_range(request["start_date"], request["end_date"])) < 6000


def test_only_what_is_missing_is_fetched_and_an_ex_date_joins_truly(tushare):
    rows = daily_rows(CODES[:1], "2024-03-04", "2024-03-05")
    rows[["open", "high", "low", "close", "pre_close"]] = [[20.0] * 5, [10, 10.1, 10, 10.1, 10]]
    tushare.tables["daily"] = rows
    load(CODES[:1], "2024-03-04", "2024-03-04")
    tushare.requests.clear()
    market = load(CODES[:1], "2024-03-04", "2024-03-05")
    assert market.returns.iloc[-1, 0] == pytest.approx(0.01)
    assert [(request["start_date"], request["end_date"]) for request in tushare.asked()] == [
        ("20240305",) * 2
    ]


def test_a_suspension_is_not_a_gap(tushare):
    tushare.tables["daily"] = daily_rows().drop(index=range(8, 21))
    load(CODES, "2024-03-04", "2024-03-12")
    assert load(CODES, *WINDOW).close[CODES[0]].count() == 8
    tushare.requests.clear()
    load(CODES, *WINDOW)
    assert tushare.requests == []


def test_a_stock_suspended_throughout_or_listed_later_is_not_missing(tushare):
    others = (
        daily_rows(["000003.SZ"], "2020-01-06", "2020-01-10"),
        daily_rows(["000004.SZ"], "2025-01-06", "2025-01-10"),
    )
    tushare.tables["daily"] = pd.concat([daily_rows(), *others])
    market = load([*CODES, "000003.SZ", "000004.SZ"], *WINDOW)
    assert list(market.codes) == CODES and market.about.missing == ()
    assert "000003.SZ, 000004.SZ did not trade in these days." in market.about.notes


def test_a_member_with_no_prices_stops_the_run_by_name(tushare):
    message = failure([*CODES, "000009.SZ"], *WINDOW)
    assert "for 000009.SZ" in message and "--allow-missing" in message
    assert load([*CODES, "000009.SZ"], *WINDOW, allow_missing=True).about.missing == ("000009.SZ",)
    assert list(cache_status()["code"]) == CODES


def test_a_rate_limit_half_way_is_waited_out(tushare):
    tushare.fail(PER_MINUTE, 2, naming(CODES[1]))
    assert list(load(CODES, *WINDOW).codes) == CODES
    assert len(tushare.waits) == 2


def test_a_code_refused_for_good_is_named_and_the_download_resumes(tushare):
    tushare.fail(PER_MINUTE, when=naming(CODES[1]))
    message = failure()
    assert f"for {CODES[1]}." in message and "per-minute limit" in message and max(tushare.waits) > 60
    assert list(cache_status()["code"]) == [CODES[0], CODES[2]]
    tushare.fail(None)
    tushare.requests.clear()
    assert list(load(CODES, *WINDOW).codes) == CODES
    assert {request["ts_code"] for request in tushare.asked()} == {CODES[1]}


PASSING = [404, 429, 500, 502, "html", "slow", "hang up", (40101, "不是合格的json格式，EOF"), PER_MINUTE]
PASSING += [(40203, f"抱歉，您访问接口(daily)频率超限({calls}次/分钟)，具体频次详情：…") for calls in (1, 50)]


@pytest.mark.parametrize("fault", PASSING, ids=str)
def test_a_passing_fault_is_retried(tushare, monkeypatch, fault):
    if fault == "slow":
        monkeypatch.setattr(base, "TIMEOUT", (2, 0.2))
    tushare.fail(fault, 1)
    assert load(CODES, *WINDOW).traded.all()
    assert tushare.waits


@pytest.mark.parametrize(
    ("fault", "words", "at_once"),
    [
        ((40101, "您的token不对，请确认。"), "does not accept the token", True),
        ((40101, "您上传Token！"), "does not accept the token", True),
        ((40101, "请指定正确的接口名"), "does not know the endpoint", True),
        (NO_PERMISSION, "no permission", True),
        ((40203, "抱歉，您没有接口(daily)访问权限"), "no permission", True),
        ((-2002, "抱歉，您没有权限访问该接口，…"), "no permission", True),
        ((40203, "抱歉，您访问接口(daily)频率超限(1次/小时)，具体频次详情：…"), "hour's quota", True),
        ((40203, "抱歉，您访问接口(daily)频率超限(5次/天)，具体频次详情：…"), "today's quota", True),
        ((40203, "抱歉，您每小时最多访问该接口2次，权限的具体详情访问：…"), "hour's quota", True),
        ((40203, "抱歉，您每天最多访问该接口8000次，权限的具体详情访问：…"), "today's quota", True),
        ((40204, "您的IP数量超限，最大数量为2个！"), "too many IP addresses", True),
        ((50101, "查询数据失败，请确认参数！可以反馈管理员协助您排查问题"), "rejected the parameters", False),
        (502, "HTTP error", False),
        ("html", "cannot be read", False),
    ],
)
def test_a_lasting_failure_is_told_in_plain_english(tushare, fault, words, at_once):
    tushare.fail(fault)
    message = failure()
    assert words in message and "quantbandit data import" in message
    assert (len(tushare.requests) == 1) == at_once and sum(tushare.waits) < 2.5
    assert cache_status().empty


def test_a_service_out_of_reach_fails_fast_and_a_covering_cache_serves(tushare, monkeypatch):
    load(CODES, *WINDOW)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        monkeypatch.setenv("QUANTBANDIT_TUSHARE_URL", f"http://127.0.0.1:{closed.getsockname()[1]}")
        message = failure("sz100")
        assert "cannot be reached" in message and "quantbandit data import" in message
        assert sum(tushare.waits) < 1
        assert load(CODES, "2023-06-01", WINDOW[1]).traded.all()  # lacks only history before the start


def test_the_rate_is_settable(tushare, monkeypatch):
    monkeypatch.setenv("QUANTBANDIT_TUSHARE_RATE", "2")
    client = tushare_client.Client()
    for waits in (0, 0, 1):
        client.query("daily", "close", start_date="20240304", end_date="20240304")
        assert len(tushare.waits) == waits
    assert 55 < tushare.waits[0] < 61
    monkeypatch.setenv("QUANTBANDIT_TUSHARE_RATE", "fast")
    assert "QUANTBANDIT_TUSHARE_RATE is 'fast'" in failure()


def test_the_address_is_tls(monkeypatch):
    monkeypatch.setenv("TUSHARE_TOKEN", TOKEN)
    assert tushare_client.Client()._api._DataApi__http_url == "https://api.tushare.pro/dataapi"
    monkeypatch.setenv("QUANTBANDIT_TUSHARE_URL", "http://mirror.invalid/dataapi")
    with pytest.raises(QuantbanditError, match="must begin with https"):
        tushare_client.Client()


def test_the_token_is_found_where_the_client_looks(monkeypatch):
    import tushare

    assert "needs a token" in failure(source="tushare")
    tushare.set_token("saved")
    assert tushare_client.find_token() == tushare.get_token() == "saved"
    for name in ("TS_TOKEN", "TUSHARE_TOKEN"):
        monkeypatch.setenv(name, name.lower())
        assert tushare_client.find_token() == tushare.get_token() == name.lower()


@pytest.mark.parametrize("endpoint", ["daily", "namechange"])
def test_an_echoed_token_goes_nowhere(tushare, cli, endpoint):
    tushare.fail(
        (40101, f"您的token {TOKEN} 不对 ({TOKEN[:20]}…)"), when=lambda request: request["api"] == endpoint
    )
    outcome = cli("data", "fetch", ",".join(CODES), "--start", WINDOW[0], "--end", WINDOW[1])
    with pytest.raises(QuantbanditError) as caught:
        tushare_client.Client().query(endpoint, "ts_code")
    assert caught.value.__context__ is None
    trace = traceback.TracebackException.from_exception(caught.value, capture_locals=True)
    files = [path for folder in (cache_folder(), Path.home()) for path in folder.rglob("*") if path.is_file()]
    texts = [outcome.out, outcome.err, *list(trace.format())[2:], *(path.read_text() for path in files)]
    assert "does not accept the token" in outcome.err
    assert not any(TOKEN[:12] in text for text in texts)


def test_names_dates_st_status_and_the_index_are_added(tushare):
    names = [
        [CODES[0], "样本", "20000101", None],  # left open, though later names follow
        [CODES[0], "*ST样本", "20240305", None],
        [CODES[0], "*ST样本", "20240305", "20240306"],
    ]
    basics = [[CODES[0], "样本", "L", "20000101", None], [CODES[1], "样本退", "D", "20000101", "20240320"]]
    tushare.tables |= {
        "namechange": pd.DataFrame(names, columns=["ts_code", "name", "start_date", "end_date"]),
        "stock_basic": pd.DataFrame(
            basics, columns=["ts_code", "name", "list_status", "list_date", "delist_date"]
        ),
        "index_daily": daily_rows(["399330.SZ"]),
    }
    market = load(CODES, *WINDOW)
    assert list(market.days[market.is_st[CODES[0]] == 1].day) == [5, 6]
    assert list(market.stocks["name"]) == ["样本", "样本退", ""]
    assert market.stocks.at[CODES[1], "delisted"] == pd.Timestamp("2024-03-20")
    assert list(market.index) == list(tushare.tables["index_daily"]["close"][:-2])


@pytest.mark.parametrize("fault", [NO_PERMISSION, (40203, "抱歉，您访问接口(x)频率超限(1次/分钟)")])
def test_refused_extras_are_asked_once_and_stop_nothing(tushare, cli, fault):
    tushare.fail(fault, when=lambda request: request["api"] != "daily")
    outcome = cli("data", "fetch", ",".join(CODES), "--start", WINDOW[0], "--end", WINDOW[1])
    assert outcome.status == 0 and "ST status unknown" in outcome.out and "without ST status" in outcome.err
    assert [len(tushare.asked(api)) for api in ("stock_basic", "namechange", "index_daily")] == [1, 1, 1]
    assert tushare.waits == []


@pytest.mark.parametrize("column", ["close", "pre_close"])
def test_a_null_cell_is_never_passed_over(tushare, column):
    tushare.tables["daily"].loc[3, column] = np.nan
    assert f"{CODES[0]} on 2024-03-06" in failure()
    assert list(cache_status()["code"]) == CODES[1:]


def test_a_day_that_has_not_closed_is_not_final(tushare, set_clock):
    rows = tushare.tables["daily"]
    set_clock("2024-03-12 14:00")
    assert load(CODES, "2024-03-04").days[-1].day == 11
    set_clock("2024-03-12 17:30")  # closed, but the service is late
    tushare.tables["daily"] = rows[rows["trade_date"] < "20240312"]
    assert load(CODES, "2024-03-04", "2024-03-12").days[-1].day == 11
    tushare.tables["daily"] = rows.drop(index=7)  # now it has the day, on which one stock was suspended
    assert list(load(CODES, "2024-03-04", "2024-03-12").traded[-1]) == [False, True, True]
    set_clock("2024-03-12 21:30")
    assert list(load(CODES, "2024-03-04", "2024-03-12").traded[-1]) == [False, True, True]
    assert load(CODES, "2024-03-04", "2024-03-12", offline=True).days[-1].day == 12


def test_a_late_bar_is_not_cached_as_a_suspension(tushare, set_clock):
    rows = tushare.tables["daily"]
    set_clock("2024-03-12 17:10")
    tushare.tables["daily"] = rows.drop(index=7)
    load(CODES, "2024-03-04", "2024-03-12")
    set_clock("2024-03-12 19:00")
    tushare.tables["daily"] = rows
    assert load(CODES, "2024-03-04", "2024-03-12").traded[-1].all()
