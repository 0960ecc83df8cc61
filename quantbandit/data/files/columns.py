"""The one table of column names, and what else a header can say: units and adjustment."""

import re
import unicodedata
from functools import lru_cache
from typing import NamedTuple

# In lower case, without spaces or punctuation. Where a table has two spellings of a field, the earlier wins.
_SPELLINGS = {
    "date": "tradedate tradingdate tradeday tradingday tradedt trddt date 交易日期 交易日 日期 datetime "
    "timestamp dates day dt 交易时间 日期时间 candleendtime time 时间",
    "code": "tscode windcode sinfowindcode thscode orderbookid stockcode stkcd secucode seccode "
    "securitycode code ticker symbol tic instrument security stock codes tickers symbols concode "
    "股票代码 证券代码 代码 ts代码 wind代码 a股代码 成分券代码 成份券代码 品种代码 样本代码",
    "name": "name stockname secname securityname shortname secshortname displayname codename company "
    "股票名称 证券名称 股票简称 证券简称 名称 简称 a股简称 成分券名称 成份券名称 品种名称 样本简称",
    "open": "open opening opnprc sdqopen pxopen 开盘 今开 今开盘 日开盘",
    "high": "high highest hiprc sdqhigh pxhigh 最高 日最高",
    "low": "low lowest loprc sdqlow pxlow 最低 日最低",
    "close": "close closing clsprc sdqclose closelast pxlast 收盘 今收 今收盘 日收盘 last price 最新 价格",
    "pre_close": "preclose prevclose previousclose priorclose precloseprc sdqpreclose "
    "前收盘 昨收盘 前收 昨收 昨日收盘",
    "volume": "volume vol sdqvolume dnshrtrd turnovervol pxvolume sharestraded "
    "成交量 成交股数 成交数量 交易量 总手 日个股交易股数",
    "amount": "amount amt money totalturnover turnovervalue sdqamount dnvaltrd "
    "成交额 成交金额 交易额 金额 日个股交易金额",
    "factor": "adjfactor adjustfactor adjustmentfactor sdqadjfactor hfqfactor factor "
    "复权因子 后复权因子 累计复权因子",
    "adj_close": "adjprcwd sdqadjclose adjusted 复权 考虑现金红利再投资的收盘价的可比",
    "adjust_flag": "adjustflag 复权状态",
    "is_st": "isst st 是否st",
    "status": "tradestatus 交易状态",
    "listed": "listed listdate listingdate listeddate ipodate firsttradedate "
    "上市日期 上市时间 上市日 a股上市日期",
    "entered": "entered entry entrydate enterdate indate added dateadded joined startdate start from "
    "纳入日期 调入日期 入选日期 纳入时间 开始日期",
    "left": "left exit exited exitdate leavedate outdate removed dateremoved enddate end to "
    "剔除日期 调出日期 剔除时间 结束日期",
    "delisted": "delisted delistdate delistingdate delisteddate 退市日期 退市时间 摘牌日期 终止上市日期",
    # Never read, but never taken for a stock's name either.
    "other": "change chg pctchg pctchange changepercent return returns ret turnover turn dividends "
    "stocksplits 涨跌 涨跌幅 涨跌额 振幅 换手率 收益率",
}
_FIELDS = {
    spelling: (field, rank)
    for field, spellings in _SPELLINGS.items()
    for rank, spelling in enumerate(spellings.split())
}
PRICES = ("open", "high", "low", "close")
QUANTITIES = ("volume", "amount")

# Powers of ten, for a unit in a header or after a number.
UNITS = {"k": 3, "m": 6, "mn": 6, "b": 9, "bn": 9, "000": 3, "thousand": 3, "million": 6, "billion": 9}
UNITS |= {"lot": 2, "手": 2, "千": 3, "百万": 6, "万": 4, "亿": 8, "百": 2}
# The powers of volume and amount in tables that have these columns, if nothing better tells.
IMPLIED_UNITS = {("tradedate", "vol"): (2, 3), ("tscode", "vol"): (2, 3), ("振幅", "成交量"): (2, 0)}

_RAW = re.compile(
    r"[不未无]复权|除权|(?:un|non|not)[ -]?adj(?:usted)?|\braw\b|adjust\w*\W+(?:no|none|false)\b"
)
_ADJUSTED = re.compile(r"[前后]?复权(?!因子)|[qh]fq|(?<![a-z])adj(?:usted)?(?!ust|.?factor)|adj(?:usted)?$")
_BRACKETS = re.compile(r"[(\[].*?[)\]]")


class Heading(NamedTuple):
    """What a header cell says."""

    field: str  # empty if the name is not in the table
    rank: int = 0
    key: str = ""
    power: int = 0


@lru_cache(maxsize=4096)
def heading(cell: str) -> Heading:
    """Look up a header cell. An adjusted price's field starts with `adj_`."""
    text = unicodedata.normalize("NFKC", cell).casefold()
    bare = _BRACKETS.sub("", text)
    plain = _ADJUSTED.sub("", _RAW.sub("", bare))
    for spelling in (bare, plain, re.sub(r"[ -~]", "", plain)):  # the last is for headers in both languages
        key = re.sub(r"[\W_]", "", spelling)
        if known := _FIELDS.get(key) or _FIELDS.get(re.sub(r"(price|价格?)$", "", key)):
            field, rank = known
            if field in (*PRICES, "pre_close") and says_adjusted(text):
                field = f"adj_{field}"
            elif spelling != bare and says_adjusted(text):
                rank += 100
            return Heading(field, rank, key, unit_power(" ".join(_BRACKETS.findall(text))))
    return Heading("")


def unit_power(text: str) -> int:
    """The power of ten that a unit such as `万手` or `thousands` stands for."""
    words = re.findall(r"百万|[手千万亿百]|[a-z]+|000", text.casefold())
    return sum(UNITS.get(word.removesuffix("s"), 0) for word in words)


def says_adjusted(text: str) -> bool:
    """Whether a header or a title calls its prices adjusted."""
    return bool(_ADJUSTED.search(text.casefold())) and not _RAW.search(text.casefold())


def is_unnamed(cell: str) -> bool:
    """Whether a header cell is empty, or what pandas writes in place of an empty one."""
    return re.fullmatch(r"|Unnamed: .*|index|level_\d", cell) is not None
