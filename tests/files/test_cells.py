"""Dates and numbers."""

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from quantbandit.data.files import parse_dates, read_prices
from quantbandit.errors import QuantbanditError
from tests.files.samples import refusal, write


def days(*cells, **options):
    return parse_dates(pd.Series(cells), **options).dt.strftime("%Y-%m-%d").fillna("").tolist()


@pytest.mark.parametrize(
    "cell",
    [
        *(
            "2024/1/31",
            "2024年1月31日 星期三",
            "2024.01.31",
            "31 January 2024",
            "Wednesday, January 31st, 2024",
        ),
        *("31-Jan-2024", "1/31/2024 3:00 PM", "2024-01-31T23:30:00-05:00", "2024-01-31 00:00:00+08:00"),
        *(20240131, 20240131.0, "20,240,131", "20240131150000", "２０２４-０１-３１", "2024-01-31Z"),
        *(45322, "45322.625", 1706659200, 1706659200000, "Wed, 31 Jan 2024 00:00:00 GMT"),
    ],
)
def test_spellings_of_a_day(cell):
    assert days(cell) == ["2024-01-31"]


@pytest.mark.parametrize(
    "cell", ["2024-02-30", "2024-01", "20241301", "2.02E+07", "1706630400", "soon", "17"]
)
def test_what_is_not_a_day(cell):
    with pytest.raises(QuantbanditError, match="is not a date"):
        days("2024-01-02", cell)


def test_the_whole_column_settles_the_order():
    assert days("01/02/2024", "", "13/02/2024") == ["2024-02-01", "", "2024-02-13"]
    assert days("01/02/2024", "01/13/2024") == ["2024-01-02", "2024-01-13"]
    assert days("01/02/2024", dayfirst=True) == ["2024-02-01"]
    assert days("31/12/99", "03/01/00") == ["1999-12-31", "2000-01-03"]
    assert days("24/01/12", "24/01/15") == ["2024-01-12", "2024-01-15"]


@pytest.mark.parametrize(
    ("cells", "dayfirst", "words"),
    [
        (["01/02/2024", "02/02/2024"], None, r"line 2: '01/02/2024'.*dayfirst=True.*--monthfirst"),
        (["13/01/2024", "14/01/2024", "01/15/2024"], None, r"line 4: '01/15/2024'.*another order"),
        (["12/01/2024", "15/01/2024"], False, r"line 3: '15/01/2024'.*dayfirst=False"),
        (["2024-11-01", "2024-12-01", "15/01/2024"], None, "swapped day and month"),
        (["24/01/12"], None, "year of '24/01/12'"),
    ],
)
def test_an_unsure_order_is_refused(tmp_path, cells, dayfirst, words):
    with pytest.raises(QuantbanditError, match=words):
        read_prices(
            write(tmp_path, "date,close\n" + "".join(f"{cell},10\n" for cell in cells)), dayfirst=dayfirst
        )


@given(
    st.dates(pd.Timestamp("1970-01-01").date(), pd.Timestamp("2060-01-01").date()),
    st.integers(2, 30),
    st.sampled_from(["%d/%m/%Y", "%m/%d/%Y", "%d.%m.%y", "%m-%d-%y", "%y/%m/%d", "%d-%b-%y"]),
)
def test_dates_are_right_or_refused(first, count, spelling):
    truth = pd.bdate_range(first, periods=count)
    try:
        assert days(*truth.strftime(spelling)) == truth.strftime("%Y-%m-%d").tolist()
    except QuantbanditError as error:
        assert "dayfirst=" in str(error) and count < 15


@pytest.mark.parametrize(
    ("cell", "value"),
    {
        **{"14.55M": 14_550_000, "8.2K": 8200, "1.1B": 1.1e9, "14,55M": 14_550_000, "2.3万": 23_000},
        **{"1.15亿": 115_000_000, "2.3万手": 2_300_000, "1,234": 1234, "1.2E+07": 12e6, "１２": 12},
    }.items(),
)
def test_spellings_of_a_volume(tmp_path, cell, value):
    assert (
        read_prices(write(tmp_path, f"date;close;volume\n2024-01-02;$10;{cell}\n")).volume.iloc[0, 0] == value
    )


def test_other_columns_show_the_decimal_mark(tmp_path):
    market = read_prices(write(tmp_path, "date;open;close;volume\n2024-01-02;1,23;1,234;1.234\n"))
    assert (market.close.iloc[0, 0], market.volume.iloc[0, 0]) == (1.234, 1234)
    assert "decimal comma or a thousands" in refusal(write(tmp_path, "date;close\n2024-01-02;1,234\n"))
    assert "line 3: '10,5'" in refusal(write(tmp_path, "date;close\n2024-01-02;10.4\n2024-01-03;10,5\n"))
    assert "goes from 998 to 1.002" in refusal(
        write(tmp_path, "date;close\n2024-01-02;998\n2024-01-03;1.002\n")
    )


@pytest.mark.parametrize(
    "cell", ["10.5%", "#VALUE!", "about 10", "1O.5", "10.5.1", "1,23,4", "(10.5)", "10 5"]
)
def test_an_unreadable_number_is_named(tmp_path, cell):
    table = pd.DataFrame({"date": ["2024-01-02", "2024-01-03"], "AAPL": [10.4, cell]})
    table.to_csv(tmp_path / "a.csv", index=False)
    table.to_excel(tmp_path / "a.xlsx", index=False)
    assert f"a.csv, line 3: {cell!r} under 'AAPL' is not a number" in refusal(tmp_path / "a.csv")
    assert f"sheet Sheet1, row 3: {cell!r}" in refusal(tmp_path / "a.xlsx")
    assert f"The DataFrame, row 2: {cell!r}" in refusal(table)


@given(st.floats(1e-6, 1e9))
def test_every_digit_of_a_float_is_kept(tmp_path, value):
    for text in (repr(value), f"¥{value!r}", f"{value:.17e}".replace(".", ",")):
        assert read_prices(write(tmp_path, f"date;close\n2024-01-02;{text}\n")).close.iloc[0, 0] == value
