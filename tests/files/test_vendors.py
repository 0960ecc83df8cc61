"""Vendors' forms: invented files in each, and the real ones where they are at hand."""

import csv

import numpy as np
import pandas as pd
import pytest
from pytest import approx

from quantbandit.data.files import read_prices
from quantbandit.data.market import Market
from tests.files.samples import refusal, write

# Each has a close of 10 on 2024-01-12 and of 10.5, on 120,000 shares, on its last day, 2024-01-16.
FORMS = {
    "tushare": """
        ,ts_code,trade_date,open,high,low,close,pre_close,change,pct_chg,vol,amount
        0,000002.SZ,20240116,10.1,10.6,10.0,10.5,10.0,0.5,5.0,1200.0,1236.0
        1,000002.SZ,20240112,9.9,10.1,9.8,10.0,9.9,0.1,1.0101,1000.0,995.0
        """,
    "eastmoney": """
        ,日期,开盘,收盘,最高,最低,成交量,成交额,振幅,涨跌幅,涨跌额,换手率
        0,2024-01-12,9.9,10.0,10.1,9.8,1000,497500.0,3.03,1.01,0.1,0.3
        1,2024-01-16,10.1,10.5,10.6,10.0,1200,618000.0,6.0,5.0,0.5,0.4
        """,
    "baostock": """
        date,code,open,high,low,close,preclose,volume,amount,adjustflag,turn,tradestatus,pctChg,isST
        2024-01-12,sz.000002,9.9000,10.1000,9.8000,10.0000,9.9000,100000,995000.00,3,0.3,1,1.0101,0
        2024-01-15,sz.000002,10.0000,10.0000,10.0000,10.0000,10.0000,,,3,,0,,0
        2024-01-16,sz.000002,10.1000,10.6000,10.0000,10.5000,10.0000,120000,1236000.00,3,0.4,1,5.0,0
        """,
    "netease": """
        日期,股票代码,名称,收盘价,最高价,最低价,开盘价,前收盘,涨跌额,涨跌幅,成交量,成交金额
        2024-01-16,'000002,新名,10.5,10.6,10.0,10.1,10.0,0.5,5.0,120000,1236000.0
        2024-01-15,'000002,旧名,0.0,0.0,0.0,0.0,10.0,None,None,0,0.0
        2024-01-12,'000002,旧名,10.0,10.1,9.8,9.9,9.9,0.1,1.0101,100000,995000.0
        """,
    "tongdaxin": """
        000002 某 某Ａ 日线 不复权
              日期\t    开盘\t    最高\t    最低\t    收盘\t    成交量\t    成交额
        2024/01/12,9.90,10.10,9.80,10.00,100000,995000.00
        2024/01/16,10.10,10.60,10.00,10.50,120000,1236000.00
        数据来源:通达信
        """,
    "csmar": """
        "Stkcd","Trddt","Opnprc","Clsprc","Dnshrtrd"
        "证券代码","交易日期","日开盘价","日收盘价","日个股交易股数"
        "没有单位","没有单位","元/股","元/股","股"
        "000002","2024-01-12","9.900","10.000","100000"
        "000002","2024-01-16","10.100","10.500","120000"
        """,
    "joinquant": """
        ,open,close,high,low,volume,money
        2024-01-12,9.9,10.0,10.1,9.8,100000.0,995000.0
        2024-01-16,10.1,10.5,10.6,10.0,120000.0,1236000.0
        """,
    "yahoo": """
        Date,Open,High,Low,Close,Adj Close,Volume
        2024-01-12,9.9,10.1,9.8,10.0,8.0,100000
        2024-01-15,null,null,null,null,null,null
        2024-01-16,10.1,10.6,10.0,10.5,8.4,120000
        """,
    "yfinance": """
        Price,Close,High,Low,Open,Volume
        Ticker,000002.SZ,000002.SZ,000002.SZ,000002.SZ,000002.SZ
        Date,,,,,
        2024-01-12,10.0,10.1,9.8,9.9,100000
        2024-01-16,10.5,10.6,10.0,10.1,120000
        """,
    "investing": """
        "Date","Price","Open","High","Low","Vol.","Change %"
        "01/16/2024","10.50","10.10","10.60","10.00","120.00K","5.00%"
        "01/12/2024","10.00","9.90","10.10","9.80","100.00K","1.01%"
        """,
}


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-8", "gbk"])
@pytest.mark.parametrize("vendor", FORMS)
def test_an_invented_file(tmp_path, vendor, encoding):
    name = "000002.csv" if "000002" not in FORMS[vendor] else "export.csv"
    market = read_prices(write(tmp_path, FORMS[vendor], name, encoding))
    assert market.close["000002.SZ"].dropna().rename(lambda day: day.day).to_dict() == {12: 10, 16: 10.5}
    assert market.returns.loc["2024-01-16", "000002.SZ"] == approx(0.05)
    assert (market.open.iloc[-1, 0], market.volume.iloc[-1, 0]) == (10.1, 120_000)
    assert market.stocks["adjusted"].tolist() == [vendor == "eastmoney"]
    assert market.stocks["name"].tolist() == ["新名" if vendor == "netease" else ""]


# The code, the number of days with trading, the columns of date and close, and that of the percent change.
REAL = {
    "tushare_pro_daily.csv": ("000001.SZ", 59, 2, 6, 9),
    "tushare_pro_bar_qfq.csv": ("000010.SZ", 59, 1, 5, 8),
    "tushare_get_k_data.csv": ("600519.SH", 59, 1, 3, None),
    "akshare_eastmoney_hfq.csv": ("akshare_eastmoney_hfq", 59, 1, 3, 9),
    "baostock_qfq.csv": ("002450.SZ", 59, 0, 5, 12),
    "netease_163_stock.csv": ("000004.SZ", 49, 0, 3, 9),
    "tongdaxin_with_footer.txt": ("000002.SZ", 56, 0, 4, None),
    "csmar_TRD_Dalyr.csv": ("600000.SH", 59, 1, 3, None),
    "joinquant_index.csv": ("joinquant_index", 59, 0, 2, None),
    "yahoo_classic_with_null.csv": ("yahoo_classic_with_null", 57, 0, 5, None),
    "yfinance_three_row_header.csv": ("AAPL", 57, 0, 1, None),
    "investing_com_stock.csv": ("investing_com_stock", 20, 0, 1, 6),
}


@pytest.mark.parametrize("name", REAL)
def test_a_real_file(real_data, name):
    code, count, date, close, percent = REAL[name]
    path = real_data / "vendor-files" / name
    rows = csv.reader(path.read_text("latin-1").replace("\t", ",").splitlines()[1:])
    table = pd.DataFrame(row for row in rows if len(row) > 3 and row[date][:2].isdigit())
    table.index = pd.to_datetime(table[date])
    market = read_prices(path)
    assert list(market.codes) == [code] and list(market.days) == sorted(table.index)
    assert market.traded.sum() == count
    ours = market.returns[code].dropna()
    assert len(ours) >= count - 1
    if percent:
        theirs = table.loc[ours.index, percent].str.rstrip("%").astype(float) / 100
    else:
        theirs = pd.to_numeric(table[close], errors="coerce").dropna().pct_change()[ours.index]
    assert np.abs(ours - theirs).max() < (5.1e-5 if percent else 1e-12)


def test_the_real_weekly_file(real_data):
    assert "weekly" in refusal(real_data / "vendor-files" / "wind_weekly_index.csv")


def test_the_real_market(real_data):
    table = pd.read_csv(real_data / "sz100.csv.gz", parse_dates=["trade_date"])
    table = table.assign(volume=(table["vol"] * 100).round(2), amount=(table["amount"] * 1000).round(2))
    expected = Market.from_bars(table.rename(columns={"ts_code": "code", "trade_date": "date"}))
    assert read_prices(real_data / "sz100.csv.gz").digest == expected.digest
    assert "ex-rights" in refusal(table[["ts_code", "trade_date", "close"]])
