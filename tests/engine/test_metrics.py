"""The summary's figures against hand calculations, at 242 days a year."""

import numpy as np
import pandas as pd
import pytest

import quantbandit as qb
from quantbandit.analysis import metrics
from tests.engine.markets import FREE, A, market_of, replay, small


def column(*returns):
    return np.array(returns, float)[:, None]


def test_years_are_counted_in_trading_days():
    assert metrics.annual_return(column(*[1.21 ** (1 / 484) - 1] * 484), 242) == pytest.approx(0.1)


def test_a_first_day_loss_is_a_drawdown():
    assert metrics.max_drawdown(column(-0.08, 0.05, -0.02)) == pytest.approx(-0.08)


def test_a_flat_series_has_no_sharpe_ratio():
    assert np.isnan(metrics.sharpe(column(*[0.002] * 60), 242)).all()


def test_cash_days_count():
    result = replay(market_of({A: [100, 101, 101, 98.98, 101.9494]}), [A, None, A, A], 1, rules="paper")
    assert metrics.sharpe(result.returns().to_numpy(), 242) == pytest.approx(3.736514, abs=1e-6)


def test_the_risk_free_rate_is_yearly():
    assert metrics.sharpe(column(0.01, -0.02, 0.03), 242, 0.02) == pytest.approx(4.070393, abs=1e-6)


def test_returns_compound():
    assert metrics.annual_return(column(*[0.1, -0.1] * 5), 10) == pytest.approx(-0.04901, abs=1e-5)


def test_the_summary_is_the_median_and_range_over_seeds_at_243_days():
    result = qb.backtest(small(), "random", seeds=21)
    returns, row = result.returns(), result.summary().loc["random"]
    wealth = (1 + returns).cumprod()
    by_hand = {
        "annual_return": wealth.iloc[-1] ** (243 / len(returns)) - 1,
        "sharpe": returns.mean() / returns.std() * 243**0.5,
        "max_drawdown": (wealth / wealth.cummax().clip(lower=1) - 1).min(),
    }
    best = (
        qb.replay(small(), pd.DataFrame({code: code for code in small().codes}, returns.index))
        .equity()
        .iloc[-1]
    )
    by_hand["regret"] = np.log(best.max() / 1e6 / wealth.iloc[-1])
    assert result.best_stock == best.idxmax()
    for name, values in by_hand.items():
        assert row[[f"{name}_p05", name, f"{name}_p95"]].tolist() == pytest.approx(
            np.sort(values)[[1, 10, 19]]
        )
    free = qb.replay(small(), result.picks(), rules=FREE).summary().at["picks", "annual_return"]
    assert row["annual_return_before_costs"] == free > row["annual_return"]


def test_other_markets_take_their_year_from_the_dates():
    assert market_of({"AAPL": [10] * 600}).days_per_year == pytest.approx(261, abs=1)
