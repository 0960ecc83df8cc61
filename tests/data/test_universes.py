import pandas as pd
import pytest

from quantbandit.data import import_prices, load
from quantbandit.errors import QuantbanditError
from tests.data.fakes import CODES, daily_rows

WINDOW = "2024-03-04", "2024-03-27"


def members(market):
    return [list(market.codes[inside]) for inside in market.members().to_numpy()]


@pytest.mark.parametrize(
    "given", [["1", "sz000002", "600000.SS"], "000001.XSHE, 2，sh600000,", (1, 2, 600000)]
)
def test_codes_in_any_spelling(given):
    import_prices(daily_rows())
    market = load(given, offline=True)
    assert list(market.codes) == CODES and len(market.days) == 21 and market.about.start is None


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["sz10"], "Unknown universe 'sz10'. Did you mean 'sz100'?"),
        (["SZ-LARGE"], "Did you mean 'sz-large100'?"),
        (["000036.SX"], "Did you mean '000036.SZ'?"),
        ([["000001.SZ", "999999.SZ"]], "Unknown code '999999.SZ'"),
        ([["600000.SZ"]], "Unknown code '600000.SZ'"),
        (["12345678"], "Unknown code"),
        ([["00O001"]], "Unknown code"),
        ([[None]], "Unknown code"),
        ([[]], "no codes"),
        (["lists/mine.csv"], "no file of codes"),
        (["sz100", "2020-01-02", "2019-01-02"], "is before the start"),
        (["sz100", "soon"], "is not a date"),
        (["sz100", "2199-01-01"], "no prices from 2199-01-01 yet"),
        (["sz-large100", "2015-01-05", "2016-06-29"], "has no members"),
    ],
)
def test_bad_input_is_refused_before_any_request(tushare, yahoo, arguments, words):
    with pytest.raises(QuantbanditError) as caught:
        load(*arguments)
    assert words in str(caught.value) and tushare.requests == yahoo.requests == []


def test_an_unknown_source():
    with pytest.raises(QuantbanditError, match="Did you mean 'yahoo'"):
        load("sz100", source="yaho", offline=True)


def test_sz100_never_falls_back_to_demo():
    with pytest.raises(QuantbanditError, match="quantbandit data import"):
        load("sz100", offline=True)


@pytest.mark.parametrize("window", [(), ("2024-03-04", "2024-03-06")])
def test_leavers_and_late_listings_are_members_on_their_days(tmp_path, window):
    a, b, c = CODES
    import_prices(
        *(
            daily_rows([code], f"2024-03-0{days[0]}", f"2024-03-0{days[1]}")
            for code, days in {a: "46", b: "45", c: "66"}.items()
        )
    )
    file = tmp_path / "members.csv"
    file.write_text(f"code,listed,left\n{a},,\n{b},,2024-03-05\n{c},2024-03-06,\n000009.SZ,2024-04-01,\n")
    market = load(file, *window, offline=True)
    assert members(market) == [[a, b], [a, b], [a, c]] and market.about.missing == ()


def test_dates_in_the_wrong_order(tmp_path):
    (file := tmp_path / "members.csv").write_text("code,entered,left\n1,2024-03-05,2024-03-04\n")
    with pytest.raises(QuantbanditError, match=r"000001\.SZ has its left date before"):
        load(str(file), offline=True)


def test_the_shipped_universes(real_data):
    import_prices(*(real_data / name for name in ("sz100.csv.gz", "sz-large100.csv.gz", "399330.SZ.csv")))
    for name in ("sz100", "sz-large100"):
        market = load(name, offline=True)
        assert list(market.codes) == list(pd.read_csv(real_data / f"{name}-members.csv")["ts_code"])
        assert len(market.days[market.window()]) == 985 and market.days[0] == pd.Timestamp("2015-05-28")
        assert market.index.index.equals(market.days)
    assert not market.members().loc["2016-06-29"].any() and market.members().loc["2016-06-30"].all()
    early = load("sz100", "2015-01-01", "2017-06-30", offline=True)
    assert 79 < len(early.codes) < 100 and early.about.missing == ()
    assert "not the Shenzhen 100 index" in early.about.notes[0]


def snapshots(index, lists):
    rows = [(index, code, day, 100 / len(codes)) for day, codes in lists.items() for code in codes]
    return pd.DataFrame(rows, columns=["index_code", "con_code", "trade_date", "weight"])


@pytest.mark.parametrize("cap", [6000, 3])
def test_an_index_has_its_members_as_they_stood(tushare, cap):
    a, b, c = CODES
    tushare.cap = cap
    lists = {"20240131": [a, b], "20240305": [a, c], "20240307": [a, b], "20240329": ["000009.SZ"]}
    tushare.tables["index_weight"] = snapshots("000300.SH", lists)
    market = load("000300.SH", "2024-03-04", "2024-03-08")
    assert members(market)[1:] == [[a, b], [a, b, c], [a, c], [a, b, c], [a, b]]
    tushare.requests.clear()
    assert load("sh000300", "2024-03-04", "2024-03-08").digest == market.digest and tushare.requests == []
    assert load("000300.SH", "2024-03-04", "2024-03-12").spells.equals(market.spells)


def test_a_faulty_snapshot_is_passed_over(tushare):
    codes = [f"{number:06d}.SZ" for number in range(1, 101)]
    lists = {"20240229": codes, "20240305": ["600000.SH", *codes[1:]], "20240306": codes}
    tushare.tables |= {
        "index_weight": snapshots("399330.SZ", lists)[:-20],
        "daily": daily_rows(codes, last="2024-03-08"),
    }
    market = load("399330.SZ", "2024-03-04", "2024-03-08")
    assert list(market.codes) == codes and market.members().all().all()
    assert "2024-03-05, 2024-03-06 are faulty" in market.about.notes[0]


def test_an_index_that_cannot_be_had(tushare):
    with pytest.raises(QuantbanditError, match=r"no permission.*quantbandit data import"):
        load("399330.SZ", *WINDOW)
    with pytest.raises(QuantbanditError, match="--offline"):
        load("399330.SZ", *WINDOW, offline=True)
    tushare.tables["index_weight"] = snapshots("000300.SH", {"20240229": CODES})
    with pytest.raises(QuantbanditError, match="Tushare lists none"):
        load("399330.SZ", *WINDOW)
