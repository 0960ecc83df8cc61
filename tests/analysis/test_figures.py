import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import quantbandit as qb
from quantbandit.analysis import activity, paths
from quantbandit.analysis.trades import REASONS
from quantbandit.data.demo import simulate_market
from tests.analysis.markets import market_of, noise, replayed

MARKET = simulate_market(3, stocks=20, days=300)


def test_risk_figures_by_hand():
    returns = noise(0, 101, 3)
    returns[5, 0] = 0
    result = replayed(market_of(returns), ["S00"] * 101, risk_free=0.02)
    own, market, year = returns[:, 0], returns.mean(axis=1), result.market.days_per_year
    rate, worst = 1.02 ** (1 / year) - 1, np.sort(own)
    equity = np.cumprod([1, *(1 + own)])
    beta, alpha = np.polyfit(market - rate, own - rate, 1)
    assert result.risk().loc["picks"].to_dict() == pytest.approx(
        {
            "total_return": equity[-1] - 1,
            "volatility": own.std(ddof=1) * year**0.5,
            "sortino": (own - rate).mean() / np.mean(np.minimum(own - rate, 0) ** 2) ** 0.5 * year**0.5,
            "calmar": (equity[-1] ** (year / 101) - 1) / (1 - equity / np.maximum.accumulate(equity)).max(),
            "alpha": (1 + alpha) ** year - 1,
            "beta": beta,
            "value_at_risk": worst[5],
            "expected_shortfall": worst[:6].mean(),
            "hit_rate": (own > 0).sum() / 100,
        }
    )


def test_ratios_of_a_flat_run_are_undefined():
    row = replayed(market_of(noise(0, 30, 2)), [None] * 30).risk().loc["picks"]
    assert row[["sortino", "calmar", "hit_rate"]].isna().all()
    assert (row[["total_return", "volatility", "beta", "value_at_risk"]] == 0).all()


def test_worst_drawdowns_count_a_first_day_loss():
    run = replayed(market_of([-0.08, 0.05, 0.1, -0.1, -0.1, 0.05]), ["S00"] * 6).run
    days, falls = run.board.days, paths.worst_drawdowns(run.track("picks").equity[0], run.board)
    assert falls["depth"].tolist() == pytest.approx([-0.19, -0.08])
    assert falls.iloc[0, 1:].tolist() == [days[3], days[4], pd.NaT, 3]
    assert falls.iloc[1, 1:].tolist() == [days[0], days[0], days[2], 2]


def test_periods_and_rolling_windows_agree_with_pandas():
    result = qb.backtest(MARKET, "epsilon-greedy", seeds=3)
    returns, board = result.returns(), result.run.board
    monthly = (1 + returns).resample("ME").prod() - 1
    assert paths.by_period(returns.to_numpy(), board.days, "M").to_numpy() == pytest.approx(
        monthly.to_numpy()
    )
    window = returns.rolling(paths.rolling_window(board))
    sharpe, volatility = paths.rolling(returns.to_numpy(), board)
    np.testing.assert_allclose(volatility, window.std() * 243**0.5)
    np.testing.assert_allclose(sharpe, window.mean() / window.std() * 243**0.5)


def test_a_flat_window_has_no_sharpe_ratio():
    run = replayed(market_of([*noise(0, 30, 1).ravel(), *[0.002] * 60]), ["S00"] * 90).run
    sharpe, volatility = paths.rolling(run.track("picks").returns, run.board)
    assert np.isnan(sharpe[-1, 0]) and volatility[-1, 0] == 0


@given(st.integers(0, 1000), st.integers(1, 3), st.sampled_from(["szse", "paper"]))
def test_profits_add_up_and_orders_match_the_trade_list(seed, hold, rules):
    rules = qb.Rules(rules, slippage=0.0005, recovery=0.5)
    result = qb.backtest(MARKET, "epsilon-greedy", seeds=2, seed=seed, hold=hold, rules=rules)
    done, trades = activity.activity(result.run, "epsilon-greedy"), result.trades()
    assert done.profit.sum() == pytest.approx(result.equity().iloc[-1].mean() / 1e6 - 1)
    assert done.held.sum(axis=1) == pytest.approx(1)
    for reason, words in REASONS.items():
        for side, name in enumerate(["buy", "sell"]):
            assert (
                2 * done.refused[side, reason]
                == ((trades["reason"] == words) & (trades["side"] == name)).sum()
            )


def test_profit_turnover_fees_and_slippage_by_hand():
    market = market_of([[0.1, 0.0], [0.0, -0.2]])
    run = replayed(market, ["S00", "S01"]).run
    done = activity.activity(run, "picks")
    assert done.profit == pytest.approx([0.1, -0.22])
    assert done.turnover == pytest.approx([0.5, 1])
    power = market.days_per_year / 2
    expected = (0.88 * 0.999 / 1.001**2) ** power - 0.88**power
    assert activity.slippage_effect(run, "picks") == pytest.approx(expected, rel=1e-4, abs=0)
    paying = replayed(market, ["S00", "S00"], qb.Rules("paper", commission=0.01)).run
    assert activity.activity(paying, "picks").fees == pytest.approx([0.01 / 1.01, 0, 0, 0])


def test_seeds_stuck_in_a_suspension_or_at_the_lower_limit():
    codes = ["000001.SZ", "000002.SZ", "000004.SZ"]
    market = market_of([[0, 0, 0], [np.nan, -0.1, 0.1]], codes)
    seeds, where = activity.stuck(replayed(market, [[*codes, codes[0], None]] * 2).run, "picks")
    assert (seeds, where.to_dict()) == (3, {codes[0]: 2, codes[1]: 1})
