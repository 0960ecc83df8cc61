import errno
import io
import json
import os
import subprocess
import sys
from itertools import pairwise
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from quantbandit.data import cache, cache_folder, cache_status, import_prices, load, read_prices
from quantbandit.data.cache import Cache
from quantbandit.data.pieces import History, Piece
from quantbandit.errors import QuantbanditError
from tests.data.fakes import CODES, daily_rows

WINDOW = "2024-03-04", "2024-03-27"
DAY = np.datetime64("2024-03-04")


def cached(*window, codes=CODES):
    return load(codes, *window, offline=True)


def contents():
    return {path.name: path.read_bytes() for path in (cache_folder() / "bars").iterdir()}


def closes(prices, **columns):
    days = [f"2024-03-{day:02d}" for day in prices]
    return pd.DataFrame({"code": CODES[0], "date": days, "close": list(prices.values()), **columns})


def python(script):
    return subprocess.Popen([sys.executable, "-c", script], cwd=Path(__file__).parents[2])


@given(code=st.text(min_size=1), name=st.text(), row=st.lists(st.floats(), min_size=8, max_size=8))
def test_any_float_and_any_name_comes_back_exactly(tmp_path_factory, code, name, row):
    store = Cache(tmp_path_factory.mktemp("store"))
    piece = Piece(DAY, DAY, (name,), False, True, np.array([DAY]), np.array([row]))
    store.add([History(code, [piece], {"name": name})])
    history = store.history(code)
    np.testing.assert_array_equal(history.pieces[0].bars, [row])
    assert history.facts == {"name": name} and store.codes() == [code]
    assert store.path("bars", code).parent == store.folder / "bars"


def test_a_cache_file_is_plain_csv_with_no_formula():
    piece = Piece(DAY, DAY, ("a;=1+1",), False, True, np.array([DAY]), np.full((1, 8), 1.5))
    Cache().add([History(CODES[0], [piece], {"name": "x,=1+1"})])
    path = cache_folder() / "bars" / "000001.SZ.csv"
    assert pd.read_csv(path, comment="#").loc[0, ["date", "close"]].tolist() == ["2024-03-04", 1.5]
    assert ",=" not in path.read_text() and ";=" not in path.read_text()


def test_an_import_covers_its_whole_span_and_holidays_beside_it(tushare):
    import_prices(daily_rows(first="2024-02-19").drop(index=range(20, 30)))
    assert load(CODES, "2024-02-09", "2024-03-31").close[CODES[0]].count() == 20
    assert tushare.requests == []
    with pytest.raises(QuantbanditError, match=r"cache has 000001\.SZ from 2024-02-19 to 2024-03-29"):
        cached("2024-03-04", "2024-04-01")
    with pytest.raises(QuantbanditError, match="has no prices from 2024-03-09 to 2024-03-10"):
        cached("2024-03-09", "2024-03-10")


def test_an_import_is_extended_by_a_download(tushare):
    import_prices(tushare.tables["daily"].query("trade_date <= '20240315'"))
    market = load(CODES, "2024-03-04", "2024-03-29")
    assert market.close.equals(read_prices(tushare.tables["daily"]).close)
    assert not any(request["start_date"] <= "20240315" <= request["end_date"] for request in tushare.asked())


def test_a_covering_cache_imports_no_client():
    import_prices(daily_rows())
    slow = {"tushare", "yfinance", "requests", "exchange_calendars", "numba", "scipy", "filelock"}
    script = f"import sys, quantbandit as qb; qb.load(); qb.load({CODES}, offline=True)"
    assert python(f"{script}; assert not {slow} & set(sys.modules)").wait() == 0


@given(cuts=st.lists(st.integers(1, 20), max_size=4, unique=True), adjusted=st.booleans(), order=st.randoms())
def test_pieces_in_any_order_and_on_any_anchor_give_the_same_returns(cuts, adjusted, order):
    whole = daily_rows(CODES[:1])
    days = pd.to_datetime(whole["trade_date"]).to_numpy().astype("M8[D]")
    edges, pieces = [0, *sorted(cuts), 20], []
    for anchor, (start, stop) in enumerate(pairwise(edges), 1):
        bars = np.full((stop + 1 - start, 8), np.nan)
        bars[:, 3:5] = whole.loc[start:stop, ["close", "pre_close"]] * (anchor if adjusted else 1)
        bars[0, 4] = np.nan
        pieces.append(Piece(days[start], days[stop], ("file",), adjusted, True, days[start : stop + 1], bars))
    order.shuffle(pieces)
    history = History(CODES[0])
    for piece in pieces:
        history.add(piece)
    (joined,) = history.pieces
    assert np.allclose(joined.bars[1:, 3] / joined.bars[1:, 4], (whole["close"] / whole["pre_close"])[1:])


def test_adjusted_imports_with_no_day_in_common_are_not_glued(caplog):
    import_prices(closes({4: 19.9, 5: 20.0}), closes({6: 10.1, 7: 10.2}), adjusted=True)
    assert "were not joined" in caplog.text
    with pytest.raises(QuantbanditError, match="pieces that cannot be joined"):
        cached("2024-03-04", "2024-03-07", codes=CODES[:1])
    import_prices(closes({5: 10.0, 6: 10.1}), adjusted=True)
    assert cached(codes=CODES[:1]).returns.at["2024-03-06", CODES[0]] == pytest.approx(0.01)


@pytest.mark.parametrize(("close", "pieces"), [(20.2, 1), (10.1, 2)])
def test_raw_closes_join_unless_the_seam_is_an_ex_date(close, pieces):
    import_prices(closes({4: 19.9, 5: 20.0}), closes({6: close, 7: close}))
    assert len(cache_status()) == pieces


@pytest.mark.parametrize("column", [{"adj_factor": [1, 2]}, {"adj_close": [20, 20.2]}, {}])
def test_files_of_one_import_are_linked_by_their_factors(column):
    rows = closes({4: 20.0, 5: 10.1}, **column)
    import_prices(rows[:1], rows[1:])
    if "adj_factor" in column:
        assert cached(codes=CODES[:1]).returns.iloc[-1, 0] == pytest.approx(0.01)
    else:
        assert len(cache_status()) == 2


def test_a_single_day_of_closes_continues_the_others():
    import_prices(closes({4: 10.0, 5: 10.0}))
    import_prices(closes({6: 10.1}))
    market = cached(codes=CODES[:1])
    assert market.returns.iloc[-1, 0] == pytest.approx(0.01) and not market.stocks["dividends"].any()


def test_days_on_which_nothing_traded_stay_market_days():
    rows = closes({4: 10.0, 5: 10.0, 6: 10.0, 7: 9.2}, volume=[100, 0, 0, 100])
    import_prices(rows)
    market = cached(codes=CODES[:1])
    assert len(market.days) == 4 and market.digest == read_prices(rows).digest


def test_a_poorer_import_destroys_nothing():
    rows = daily_rows()
    import_prices(rows)
    before = cached().digest
    import_prices(rows.drop(columns=["vol", "amount", "is_st", "open"]).drop(index=[3, 4]))
    assert cached().digest == before and len(cache_status()) == 3
    import_prices(rows[["ts_code", "trade_date"]].assign(close=rows["close"] / 2), adjusted=True)
    assert cached().digest == before


def test_prices_that_disagree_are_kept_apart_unless_replaced(caplog):
    rows = daily_rows()
    import_prices(rows)
    fix = rows[5:8].assign(high=rows["high"] + 0.01)
    import_prices(fix)
    assert "--replace" in caplog.text and cached().high.iloc[5, 0] == rows["high"][5]
    import_prices(fix, replace=True)
    assert cached().high.iloc[5, 0] == fix["high"][5] and len(cache_status()) == 3


def test_a_replaced_close_changes_the_next_return_too():
    import_prices(closes({4: 10.0, 5: 10.5, 6: 10.0}))
    import_prices(closes({5: 10.0}), replace=True)
    assert list(cached(codes=CODES[:1]).returns.iloc[1:, 0]) == [0, 0]


def test_an_unclosed_day_is_not_imported(set_clock):
    set_clock("2024-03-29 11:00")
    import_prices(daily_rows())
    assert set(cache_status()["last"]) == {"2024-03-28"}


def test_a_refused_file_imports_nothing():
    with pytest.raises(QuantbanditError):
        import_prices(daily_rows(), closes({4: 10.0, 5: -1.0}))
    assert cache_status().empty


@pytest.mark.parametrize(
    ("harm", "words"),
    [
        (lambda text: text.replace('"version": 1', '"version": 2'), "format 2.*Upgrade"),
        (lambda text: text[:-3], "damaged"),
        (lambda text: text[: text.rindex("\n0,") + 1], "damaged"),
        (lambda text: text.replace("2024-03-05,", "soon,"), "damaged"),
        (lambda text: "my own notes\n", "not a file of the cache"),
    ],
)
def test_a_newer_or_damaged_file_is_refused_and_left_alone(harm, words):
    import_prices(daily_rows())
    path = Cache().path("bars", CODES[0])
    path.write_text(harmed := harm(path.read_text()))
    for action in (cached, lambda: import_prices(daily_rows())):
        with pytest.raises(QuantbanditError, match=words):
            action()
    assert path.read_text() == harmed


@pytest.mark.parametrize("step", [(cache.csv, "write_csv"), (os, "fsync")], ids=["write", "flush"])
def test_a_full_disk_loses_nothing(tushare, monkeypatch, step):
    def full(*arguments):
        raise OSError(errno.ENOSPC, "No space left on device")

    load(CODES, "2024-03-04", "2024-03-12")
    before = contents()
    monkeypatch.setattr(*step, full)
    for action in (lambda: load(CODES, *WINDOW), lambda: import_prices(daily_rows())):
        with pytest.raises(QuantbanditError, match="No space left"):
            action()
    assert contents() == before


@pytest.mark.parametrize("action", ["import_prices(daily_rows())", f"load(CODES, *{WINDOW})"])
def test_a_kill_in_mid_write_loses_nothing_and_the_work_resumes(tushare, action):
    before = load(CODES, "2024-03-04", "2024-03-12").close
    script = f"""
import os
from quantbandit.data import *
from tests.data.fakes import CODES, daily_rows
calls = iter([None])
os.fsync = lambda file: next(calls, 1) and (os.ftruncate(file, 300), os._exit(9))
{action}"""
    assert python(script).wait() == 9
    assert cached("2024-03-04", "2024-03-12").close.equals(before)
    tushare.requests.clear()
    assert load(CODES, *WINDOW).traded.all()
    assert not any(CODES[0] in request["ts_code"] for request in tushare.asked())
    assert sorted(contents()) == [f"{code}.csv" for code in CODES]


def test_two_processes_share_a_cache():
    script = """
from quantbandit.data import import_prices
from tests.data.fakes import daily_rows
for _, day in list(daily_rows().groupby("trade_date"))[{}::2]:
    import_prices(day)"""
    assert [process.wait() for process in [python(script.format(half)) for half in (0, 1)]] == [0, 0]
    assert cached().digest == read_prices(daily_rows()).digest


def test_where_the_cache_is(monkeypatch, tmp_path):
    monkeypatch.delenv("QUANTBANDIT_DATA")
    monkeypatch.setattr(cache, "__file__", str(tmp_path / "site-packages/quantbandit/data/cache.py"))
    monkeypatch.chdir(tmp_path)
    (tmp_path / "pyproject.toml").touch()  # some other project
    assert "quantbandit" in cache_folder().name and tmp_path not in cache_folder().parents
    monkeypatch.chdir(Path(__file__).parent)
    assert cache_folder() == Path(__file__).parents[2] / "data"


def test_import_status_and_clear_from_the_command(cli, tmp_path, monkeypatch):
    daily_rows().to_csv(file := tmp_path / "daily.csv", index=False)
    assert "Nothing is cached" in cli("data", "status").out
    assert cli("data", "import", file).out.startswith("Imported 3 codes")
    assert "2024-03-01  2024-03-29" in cli("data", "status").out
    (piece,) = json.loads(cli("data", "status", "2", "--format", "json").out)["pieces"]
    assert (piece["code"], piece["rows"], piece["source"]) == (CODES[1], 21, "daily.csv")

    mine = [cache_folder() / "daily.csv", cache_folder() / "bars" / "000009.SZ.csv"]
    for path in mine:
        path.write_bytes(file.read_bytes())
    monkeypatch.setattr(sys, "stdin", io.StringIO("n\n"))
    assert cli("data", "clear").status == 1 and len(cache_status()) == 3
    assert cli("data", "clear", "sz000001", "--yes").status == 0 and list(cache_status()["code"]) == CODES[1:]
    assert cli("data", "clear", "--yes").status == 0 and cache_status().empty
    assert all(path.exists() for path in mine)


def test_fetch_brings_codes_up_to_date(cli, tushare, set_clock):
    for today in ("2024-03-12", "2024-03-20"):
        set_clock(f"{today} 18:00")
        assert f"3 stocks, 2024-03-01 to {today}" in cli("data", "fetch", "--universe", ",".join(CODES)).out
    assert cli("data", "fetch").status == cli("data", "fetch", "demo").status == 1
