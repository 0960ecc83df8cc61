"""Bad input gets a message that names its place and cause."""

import gzip
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from quantbandit.data.files import read_prices, size
from quantbandit.errors import QuantbanditError
from tests.files.samples import invented, refusal, write

START = "code,date,open,close,volume\n000001,2024-01-02,10,10.1,500\n"
END = "000001,2024-01-04,10,10.2,500\n"


@pytest.mark.parametrize(
    ("row", "words"),
    [
        ("000001,2024-01-03,10,,500", "000001.SZ traded on 2024-01-03, but its close is blank"),
        ("000001,2024-01-03,,,500", "blank or 0"),
        ("000001,2024-01-03,n/a,10,500", "its open is blank"),
        ("000001,2024-01-03,10,0,500", "its close is blank or 0"),
        ("000001,2024-01-03,10,-10.5,500", "negative close, -10.5, on 2024-01-03"),
        ("000001,2024-01-03,10,inf,500", "infinite close"),
        ("000001,2024-01-02,10,10.1,500", "000001.SZ has a repeated price row on 2024-01-02, after line 2"),
        (",2024-01-03,10,10,500", "the code is blank"),
        ("000001,,10,10,500", "the date is blank"),
        ("000001,2024-13-03,10,10,500", "'2024-13-03' is not a date"),
        ("000001,2024-01-03,10,500", "4 cells where the header has 5"),
        ("000001,2024-01-03,10,10,1,500", "6 cells where the header has 5"),
        ("0000", "cut short"),
        ("code,date,close,open,volume", "another header"),
        ('000001,2024-01-03,10,10,"500', "quotation mark"),
    ],
)
def test_a_bad_row(tmp_path, row, words):
    message = refusal(write(tmp_path, f"{START}{row}\n{END}"))
    assert message.startswith("prices.csv, line 3: ") and words in message


@pytest.mark.parametrize("row", ["10,10,0", ",,", "0,0,0", "null,null,null", ",10.1,0", "--,--,--"])
def test_a_day_without_trading(tmp_path, row):
    market = read_prices(write(tmp_path, f"{START}000001,2024-01-03,{row}\n{END}"))
    assert market.traded[:, 0].tolist() == [True, False, True]
    assert market.returns.iloc[2, 0] == 10.2 / 10.1 - 1


def test_a_blank_volume_keeps_its_row_and_is_noted(tmp_path):
    market = read_prices(write(tmp_path, f"{START}000001,2024-01-03,10,10,\n{END}"))
    assert market.traded.all() and "line 3: 000001.SZ has no volume on 2024-01-03" in market.about.notes[0]


def test_only_a_first_day_may_lack_its_reference_price():
    bars = invented()
    assert read_prices(bars.assign(pre_close=bars["pre_close"].mask(bars.index == 30))).traded.all()
    assert "its pre_close is blank" in refusal(
        bars.assign(pre_close=bars["pre_close"].mask(bars.index == 31))
    )


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("", "is empty"),
        ("date,close\n", "no rows of prices"),
        ("2024-01-02,10\n2024-01-03,11\n", "no header"),
        ("date,open,high,settle\n2024-01-02,1,2,3\n", "no close column"),
        ("date,pct_chg\n2024-01-02,1\n", "no close column"),
        ("code,close\n000001,10\n", "no date column"),
        ("date,close,close\n2024-01-02,10,11\n", "two columns are named 'close'"),
        ("date,2594,sz002594\n2024-01-02,10,11\n", "002594.SZ heads two columns"),
        ("date,close\n2024-01-02,10,5\n2024-01-03,10,6\n", "3 cells where the header has 2"),
        ("date,close,volume\n2024-01-02,10,0\n", "no day with trading"),
        ("date,high,low,close\n2024-01-02,9,11,10\n", "high of 9 below its low of 11"),
        ("date,high,low,close\n2024-01-02,11,9,1000\n", "far from its range"),
        ("date,close,is_st\n2024-01-02,10,maybe\n", "'maybe' under 'is_st'"),
        ("date,close\n2024-01-02 09:31,10\n2024-01-02 09:32,10\n", "intraday"),
        ("date,time,close\n2024-01-02,0931,10\n2024-01-02,0932,10\n", "intraday"),
        ("date,permno,close\n2024-01-02,1,10\n2024-01-02,2,10\n", "name their column 'code'"),
        ("date,A,,B\n2024-01-02,1,2,3\n", "column 3 has prices but no code"),
        (",Price,\ndate,open,settle\n2024-01-02,1,2\n", "no close column"),
        ("code,date,open,close\n1,2024-01-02,,9\n2,2024-01-02,9,9\n", "its open is blank"),
        ("\0\0\2\3", "not text"),
    ],
)
def test_a_bad_table(tmp_path, text, words):
    message = refusal(write(tmp_path, text))
    assert message.startswith("prices.csv") and words in message


@pytest.mark.parametrize(("step", "kind"), [("W-FRI", "weekly"), ("BME", "monthly")])
def test_bars_that_are_not_daily(tmp_path, step, kind):
    slow = pd.DataFrame({"date": pd.date_range("2023-01-01", periods=8, freq=step), "close": 10.0})
    slow.to_csv(tmp_path / "slow.csv")
    invented().to_csv(tmp_path / "daily.csv")
    assert f"slow.csv has {kind} bars" in refusal(tmp_path / "slow.csv")
    assert f"slow.csv has {kind} bars" in refusal(tmp_path)


def test_bad_sources(tmp_path):
    assert "No such file" in refusal(tmp_path / "absent.csv")
    assert "has no CSV" in refusal(tmp_path)
    assert "No price files" in refusal([])
    assert "not from None" in refusal(None)
    assert "no rows" in refusal(invented()[:0])
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        archive.writestr("a.csv", START)
    assert "Unzip it" in refusal(tmp_path / "a.zip")


@pytest.mark.parametrize("name", ["a.csv.gz", "a.xlsx", "a.parquet"])
def test_a_packed_file_cut_short(tmp_path, name):
    bars, path = invented(), tmp_path / name
    {"gz": bars.to_csv, "xlsx": bars.to_excel, "parquet": bars.to_parquet}[path.suffix[1:]](path)
    whole = path.read_bytes()
    for damaged in (whole[:-100], whole[:200] + whole[300:]):
        path.write_bytes(damaged)
        assert f"{name} is damaged or cut short" in refusal(path)


def test_text_cut_anywhere_in_its_last_row(tmp_path):
    bars = invented(["000001.SZ"])[["code", "date", "open", "close"]]
    text = bars.to_csv(index=False, float_format="%.2f").rstrip()
    assert len(read_prices(write(tmp_path, text)).days) == 30
    for end in range(text.rindex("\n") + 2, len(text)):
        assert "line 31" in refusal(write(tmp_path, text[:end]))


@settings(max_examples=150)
@given(st.data())
def test_damage_never_gives_a_traceback(tmp_path, data):
    text = bytearray(invented(days=3).to_csv(index=False).encode())
    for _ in range(3):
        at = data.draw(st.integers(0, len(text)))
        text[at : at + data.draw(st.integers(0, 30))] = data.draw(
            st.sampled_from([b"", *(bytes([c]) for c in b',;"\n\r\xff{-e')])
        )
    (path := tmp_path / "a.csv").write_bytes(text)
    try:
        assert read_prices(path).traded.any()
    except QuantbanditError as error:
        assert str(error).startswith("a.csv")


def test_the_size_limit_counts_unzipped_bytes_of_all_files(tmp_path, monkeypatch):
    monkeypatch.setattr(size, "MAX_BYTES", 100_000)
    same = pd.DataFrame({"date": ["2024-01-02"] * 200, "close": 10.0, "note": "x" * 1000})
    (tmp_path / "a.gz").write_bytes(gzip.compress(same.to_csv().encode()))
    same.to_parquet(tmp_path / "a.parquet")
    pd.concat([same] * 10).to_excel(tmp_path / "a.xlsx")
    for path in tmp_path.iterdir():
        assert path.stat().st_size < 100_000 and "past the size limit" in refusal(path)
    files = [write(tmp_path, invented([f"S{i}"], days=1000).to_csv(), f"{i}.csv") for i in range(2)]
    assert read_prices(files[0]).traded.all() and "1.csv takes the input past" in refusal(files)


def test_small_files_that_would_fill_the_memory(tmp_path):
    sparse = {
        "date": pd.date_range("2000-01-01", periods=5000),
        "code": np.char.add("S", np.arange(5000).astype(str)),
    }
    assert "5,000 days and 5,000 codes, past the size limit" in refusal(
        pd.DataFrame(sparse).assign(close=1.0)
    )
    book = openpyxl.Workbook()
    book.active["A1"], book.active["XFD1048576"] = "date", 1
    book.save(tmp_path / "a.xlsx")
    assert "1,048,576 rows and 16,384 columns" in refusal(tmp_path / "a.xlsx")
    assert "past the size limit" in refusal(write(tmp_path, "date" + ",A" * 9999 + "\n" * 100_000))
