import pandas as pd
import pytest

from quantbandit.data.files import read_table
from quantbandit.errors import QuantbanditError
from tests.files.samples import write

WANTED = ["code", "name", "listed", "entered", "left", "delisted"]


def test_a_list_with_names_and_dates(tmp_path):
    text = "证券代码;证券简称;纳入日期;剔除日期\n1;甲;01.02.2020;\n600000;乙;03.04.2020;30.06.2021\n"
    table = read_table(write(tmp_path, f"成分股\n\n{text}数据来源:某处\n", encoding="gbk"), WANTED)
    assert table.to_dict("index") == {
        4: {"code": "000001.SZ", "name": "甲", "entered": pd.Timestamp("2020-02-01"), "left": pd.NaT},
        5: {
            "code": "600000.SH",
            "name": "乙",
            "entered": pd.Timestamp("2020-04-03"),
            "left": pd.Timestamp("2021-06-30"),
        },
    }


@pytest.mark.parametrize(
    "text",
    ["1\n\nAAPL\n", "# my stocks, 2024\nsz000001\nAAPL", "000001, AAPL\n", "1 AAPL", "Ticker\n1\nAAPL\n"],
)
def test_codes_alone(tmp_path, text):
    assert read_table(write(tmp_path, text), WANTED)["code"].tolist() == ["000001.SZ", "AAPL"]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("code,listed\n1,2020-01-01\n2,soon\n", "line 3: 'soon' is not a date"),
        ("code,name\n,甲\n", "line 2: the code is blank"),
        ("1,2020-01-01\n2,2020-01-01\n", "a header must name"),
        ("code\n", "lists no codes"),
    ],
)
def test_a_bad_list(tmp_path, text, words):
    with pytest.raises(QuantbanditError, match=words):
        read_table(write(tmp_path, text), WANTED)


def test_the_real_members(real_data):
    members = read_table(real_data / "sz100-members.csv", WANTED)
    assert len(members) == 100 and (members["listed"] > "2016-07-01").sum() == 21
