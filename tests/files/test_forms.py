"""The same prices give the same market, bit for bit, however they were saved."""

import csv
import gzip

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from quantbandit.data.files import read_prices
from quantbandit.data.market import FIELDS, Market
from tests.files.samples import invented, refusal, write

BARS = invented()
DIGEST = Market.from_bars(BARS).digest
CLOSES = BARS.pivot(index="date", columns="code", values="close")
CHINESE = [
    "证券代码",
    "交易日期",
    "开盘价(元)",
    "最高价",
    "最低价",
    "收盘价（元）",
    "前收盘价",
    "成交量(股)",
    "成交额",
]
DATES = ["%Y-%m-%d", "%Y%m%d", "%d.%m.%Y", "%m/%d/%Y", "%d-%b-%y", "%b %d, %Y", "%Y-%m-%dT00:00:00+08:00"]


@given(
    separator=st.sampled_from(",;\t|"),
    decimal=st.sampled_from(".,"),
    dates=st.sampled_from(DATES),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "gb18030", "utf-16"]),
    ending=st.sampled_from(["\n", "\r\n", "\r"]),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    order=st.permutations(range(9)),
    extras=st.tuples(*[st.booleans()] * 5),
)
def test_any_text_form(tmp_path, separator, decimal, dates, encoding, ending, quoting, order, extras):
    chinese, titled, zipped, bare_codes, index = extras
    table = BARS.assign(date=BARS["date"].dt.strftime(dates)).sample(frac=1, random_state=0)
    table = table.assign(code=table["code"].str[:6].astype(int)) if bare_codes else table
    table = (table.set_axis(CHINESE, axis=1) if chinese else table).iloc[:, list(order)]
    text = table.to_csv(sep=separator, decimal=decimal, lineterminator=ending, quoting=quoting, index=index)
    if titled:
        text = f"Daily prices, all stocks{ending}{ending}{text}{ending}数据来源:某公司{ending}"
    (path := tmp_path / "prices.csv").write_bytes((gzip.compress if zipped else bytes)(text.encode(encoding)))
    assert read_prices(path).digest == DIGEST


@pytest.mark.parametrize("marks", [",.", ".,", "\xa0,", "'."])
def test_thousands_separators(tmp_path, marks):
    bars = invented(level=1500)
    shown = bars.iloc[:, 2:].map(lambda value: f"{value:,}".translate(str.maketrans(",.", marks)))
    bars.assign(**shown).to_csv(tmp_path / "a.csv", sep=";", index=False)
    assert read_prices(tmp_path / "a.csv").digest == Market.from_bars(bars).digest


FRAMES = {
    "long": BARS,
    "dates in the index": BARS.set_index("date"),
    "both in the index": BARS.set_index(["code", "date"]),
    "an index without names": BARS.set_index(["code", "date"]).rename_axis([None, None]),
    "a time zone": BARS.assign(date=BARS["date"].dt.tz_localize("Asia/Shanghai")),
    "32-bit prices": BARS.astype(dict.fromkeys(["open", "high", "low", "close", "pre_close"], "float32")),
    "categories and nullable numbers": BARS.convert_dtypes().astype({"code": "category"}),
    "field over stock": BARS.pivot(index="date", columns="code"),
    "stock over field": BARS.pivot(index="date", columns="code").swaplevel(axis=1).sort_index(axis=1),
    "joined names": (wide := BARS.pivot(index="date", columns="code")).set_axis(
        [f"{code}_{field}" for field, code in wide], axis=1
    ),
    "lots and thousands": BARS.assign(volume=BARS["volume"] / 100, amount=BARS["amount"] / 1000),
    "lots and yuan": BARS.assign(volume=BARS["volume"] / 100),
    "stated units": BARS.assign(volume=BARS["volume"] / 1e6, amount=BARS["amount"] / 1e8).rename(
        columns={"volume": "成交量(万手)", "amount": "成交额(亿元)"}
    ),
}


@pytest.mark.parametrize("form", FRAMES)
def test_a_frame_and_its_files(tmp_path, form):
    frame = FRAMES[form]
    before = frame.copy()
    frame.to_csv(tmp_path / "a.csv")
    frame.to_parquet(tmp_path / "a.parquet")
    sources = [frame, tmp_path / "a.csv", tmp_path / "a.parquet"]
    if form not in ("a time zone", "32-bit prices"):  # Excel has neither
        frame.to_excel(tmp_path / "a.xlsx", merge_cells=frame.index.nlevels == 1)
        sources.append(tmp_path / "a.xlsx")
    assert [read_prices(source).digest for source in sources] == [DIGEST] * len(sources)
    assert frame.equals(before)


def test_dates_as_objects_and_periods():
    for dates in (BARS["date"].dt.date, BARS["date"].dt.to_period("D"), BARS["date"].astype(object)):
        assert read_prices(BARS.assign(date=dates)).digest == DIGEST


def test_wide_closes_are_long_closes(tmp_path):
    closes = CLOSES.copy()
    closes.iloc[3, 1] = None
    digest = read_prices(closes.stack().dropna().rename("close").reset_index()).digest
    numbered = closes.set_axis([1, 2594, 600000], axis=1).rename_axis(None)
    numbered.to_csv(tmp_path / "a.csv", na_rep="#N/A")
    titled = write(tmp_path, "收盘价\n日期,甲,乙,丙\n" + closes.rename_axis("代码").to_csv())
    for source in (
        closes,
        numbered,
        tmp_path / "a.csv",
        titled,
        closes.assign(Remarks="checked"),
        closes.asfreq("D"),
        [closes[c] for c in closes],
    ):
        assert read_prices(source).digest == digest


def test_tickers_that_look_like_fields(tmp_path):
    tickers = ["000660.KS", "AAPL", "AMT", "DAY", "LOW", "LOW.L", "NA", "OPEN"]
    closes = pd.DataFrame(10.0, CLOSES.index.rename(None), tickers)
    both = pd.concat({"Close": closes, "Open": closes}, axis=1, names=["Price", "Ticker"])
    for source in (closes, both, write(tmp_path, both.to_csv())):
        assert list(read_prices(source).codes) == tickers


def test_a_market_reads_back():
    market = Market.from_bars(BARS.assign(is_st=BARS.index % 2).drop(index=[5, 40]))
    grids = pd.concat({name: getattr(market, name) for name in FIELDS}, axis=1)
    assert read_prices(market.bars()).digest == read_prices(grids).digest == market.digest


def test_row_numbers_are_no_codes_and_details_are_no_table(tmp_path):
    one = BARS[:3].drop(columns="code")
    assert list(read_prices(one.set_axis(one.index + 600_000)).codes) == ["prices"]
    path = write(tmp_path, "Made by,somebody\n" * 8 + one.to_csv(index=False))
    assert read_prices(path).digest == read_prices(one).digest


def test_a_folder_with_a_file_a_stock(tmp_path):
    for code, bars in BARS.groupby("code"):
        write(tmp_path, bars.drop(columns="code").to_csv(index=False), f"my data/{code[-2:]}/{code[:6]}.CSV")
    folder = tmp_path / "my data"
    for name in ("README.md", "readme.txt", "fields.txt", ".DS_Store", "~$a.xlsx", "._a.csv", ".git/a.csv"):
        write(folder, "Prices of 2024, from a vendor.\n", name)
    write(folder, "code,name,listed\n000001,甲,1991-04-03\n002594,乙,2011-06-30\n", "members.csv")
    market = read_prices(folder)
    assert market.digest == DIGEST and market.about.name == market.about.source == "my data"
    write(folder, "", "000002.csv")
    assert "000002.csv is empty" in refusal(folder)
    write(folder, '{"error": "too many requests"}', "000002.csv")
    assert "000002.csv has no header" in refusal(folder)


def test_a_file_a_day_and_files_that_overlap(tmp_path):
    for day, bars in BARS.groupby("date"):
        write(tmp_path, bars.to_csv(index=False), f"{day:%Y%m%d}.csv")
    assert (
        read_prices(tmp_path).digest
        == read_prices([BARS[:50], tmp_path, BARS[["code", "date", "close"]]]).digest
        == DIGEST
    )
    write(tmp_path, "code,date,close\n000001,2024-01-03,7.77\n", "late.csv")
    message = refusal(tmp_path)
    assert all(part in message for part in ("late.csv, line 2", "7.77", "20240103.csv, line 2", "000001.SZ"))


def test_a_workbook_with_a_sheet_a_stock(tmp_path):
    with pd.ExcelWriter(path := tmp_path / "book.xlsx") as book:
        pd.DataFrame({"Notes": ["Made on 2024-03-01"]}).to_excel(book, sheet_name="About", index=False)
        for code, bars in BARS.groupby("code"):
            bars.drop(columns="code").to_excel(book, sheet_name=code[:6], index=False, startrow=2, startcol=1)
        BARS.assign(close=1).to_excel(book, sheet_name="old")
        book.sheets["old"].sheet_state = "hidden"
    assert read_prices(path).digest == DIGEST
    with pd.ExcelWriter(path, mode="a") as book:
        BARS.to_excel(book, sheet_name="more", header=False)
    assert "book.xlsx, sheet more has no header" in refusal(path)


def test_repeated_headers_totals_and_spaces(tmp_path):
    text = "".join(bars.to_csv(index=False) + " \n,,,\n" for _, bars in BARS.groupby("code"))
    assert read_prices(write(tmp_path, text.replace(",", ", ") + "Total,,1,2,3,4,5,6,7\n")).digest == DIGEST
    assert read_prices(write(tmp_path, BARS.to_string(index=False) + "\n")).digest == DIGEST


@pytest.mark.parametrize(
    ("title", "name", "code"),
    [
        ("600000 浦发银行 日线\n", "000001.csv", "600000.SH"),
        ("Symbol: MSFT\n", "000001.csv", "MSFT"),
        ("Exported,2024-05-01\n", "sz002594_daily.txt", "002594.SZ"),
        ("", "2594.csv", "002594.SZ"),
        ("", "BRK.B.csv", "BRK.B"),
        ("", "2024.csv", "2024"),
    ],
)
def test_where_a_code_comes_from(tmp_path, title, name, code):
    path = write(tmp_path, f"{title}date,close\n2024-01-02,10\n2024-01-03,10.1\n", name)
    assert list(read_prices(path).codes) == [code]
