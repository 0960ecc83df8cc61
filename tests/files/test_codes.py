import pytest
from hypothesis import given
from hypothesis import strategies as st

from quantbandit.data.codes import find_code, normalise_code

SPELLINGS = {
    "002594.SZ": [
        2594,
        2594.0,
        "2,594",
        "sz002594",
        "SZ.002594",
        "002594.XSHE",
        "'002594",
        '="002594"',
        "2594.sz",
    ],
    "600000.SH": [600000, "600000.SS", "SH#600000", "SHSE.600000", " 600000.XSHG\t"],
    "000300.SH": ["sh000300"],
    "399330.SZ": ["399330"],
    "830799.BJ": ["830799", "bj830799"],
}


@pytest.mark.parametrize("code", SPELLINGS)
def test_every_spelling_gives_one_code(code):
    assert {normalise_code(spelling) for spelling in SPELLINGS[code]} == {code}


@pytest.mark.parametrize(
    "name", ["AAPL", "BRK-B", "0700.HK", "00700", "7203", "SH1", "NA", "^GSPC", "平安银行"]
)
def test_other_names_stay(name):
    assert normalise_code(name) == name


@given(st.text("0123456789.szSHX ", max_size=10))
def test_normalising_twice_changes_nothing(text):
    assert normalise_code(normalise_code(text)) == normalise_code(text)


def test_a_code_is_found_in_a_name_only_if_it_is_alone():
    assert find_code("平安银行000001_20240102") == "000001.SZ"
    assert find_code("SH#000300 daily") == "000300.SH"
    assert [
        find_code(text) for text in ("202401", "export_20240102_093000", "000001_600000", "000660.KS")
    ] == [None] * 4
