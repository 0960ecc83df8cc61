"""A file large enough to be parsed on threads reads as a small one does."""

import pandas as pd
import pytest

import quantbandit as qb
from quantbandit.data import simulate_market


def test_a_large_file_with_a_footer_or_a_short_row(tmp_path):
    market, file = simulate_market(0, 150, 1000), tmp_path / "large.csv"
    lines = market.bars().to_csv(index=False).splitlines()
    for footer in ([], ["Source: invented"]):
        file.write_text("\n".join([*lines, *footer, ""]))
        assert file.stat().st_size > 2**23
        pd.testing.assert_frame_equal(qb.read_prices(file).returns, market.returns)
    lines[99_999] = lines[99_999].rsplit(",", 5)[0]
    file.write_text("\n".join([*lines, ""]))
    with pytest.raises(qb.QuantbanditError, match=r"line 100,?000"):
        qb.read_prices(file)
