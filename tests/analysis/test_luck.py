import numpy as np
import pandas as pd
import pytest

import quantbandit as qb
from benchmarks import luck as benchmark
from quantbandit.analysis import bootstrap, luck
from quantbandit.analysis.significance import confidence_set
from tests.analysis.markets import FREE, market_of, noise, replayed


@pytest.fixture(scope="module")
def skilful():
    """A real bandit on a market in which one stock does have an edge."""
    returns = noise(1, 500)
    returns[:, 2] += 0.006
    return qb.backtest(market_of(returns), ["epsilon-greedy", "random"], seeds=20, rules=FREE)


def test_small_calibration():
    table = pd.DataFrame([benchmark.one_market(number, [10], stocks=20, days=250) for number in range(24)])
    assert benchmark.misses(table) == []


def test_more_seeds_do_not_make_a_lucky_history_significant():
    market, picks = market_of(noise(5)), np.full((300, 1), "S09")
    one, many = (replayed(market, np.tile(picks, seeds)).significance().loc["picks"] for seeds in (1, 200))
    for column in ("p_value", "excess_low", "excess_high", "annual_return_low", "sharpe_high"):
        assert many[column] == pytest.approx(one[column], abs=1e-4)


def test_a_real_edge_is_called_skill(skilful):
    assert luck.verdict(skilful.run).skilled == ("epsilon-greedy",)
    assert skilful.verdict().startswith("Verdict: skill, shown by epsilon-greedy.")
    table = skilful.significance()
    assert table["skilled"].tolist()[:2] == table["in_confidence_set"].tolist()[:2] == [True, False]
    assert table.at["epsilon-greedy", "deflated_sharpe"] > 0.95 > table.at["random", "deflated_sharpe"]


def test_the_verdict_allows_for_all_that_was_tried(skilful):
    p_value = luck.verdict(skilful.run, tried=1).leader.over_equal_weight.p_value()
    assert not luck.verdict(skilful.run, tried=int(1 / p_value)).skilled
    assert "allowing for 1,000 strategies" in str(luck.verdict(skilful.run, tried=1000))
    with pytest.raises(qb.QuantbanditError, match="tried"):
        luck.verdict(skilful.run, tried=0)


def test_the_tested_series_and_the_figures_in_the_words(skilful):
    series = skilful.returns("epsilon-greedy").mean(axis=1) - skilful.returns("equal-weight")[0]
    assert luck.excess(skilful.run, "epsilon-greedy") == pytest.approx(series.to_numpy())
    row = skilful.significance().loc["epsilon-greedy"]
    assert row["excess"] == pytest.approx(series.mean() * skilful.market.days_per_year)
    benchmark_returns = skilful.returns("equal-weight")[0]
    assert row["beta"] == pytest.approx(1 + np.polyfit(benchmark_returns, series, 1)[0])
    for figure in (
        f"{row['excess_low']:+.1%}",
        f"{row['detectable_edge']:.1%}",
        f"beta of {row['beta']:.2f}",
    ):
        assert figure in skilful.verdict()


def test_beating_equal_weight_alone_is_not_skill():
    falling = replayed(market_of(noise(2) - 0.01), [None] * 300)
    assert falling.significance().at["picks", "p_value"] < 0.001
    assert "no evidence of skill" in falling.verdict()


def test_beating_the_twin_alone_is_not_skill():
    returns = noise(3)
    picks = [[f"S{best:02d}"] * 20 for best in (returns + noise(4) * 3).argmax(axis=1)]
    row = replayed(market_of(returns), picks, qb.Rules("paper", slippage=0.02)).significance().loc["picks"]
    assert row["twin_p_value"] < 0.01
    assert not row["skilled"]


def test_a_short_run_says_that_it_is_too_short():
    result = replayed(market_of(noise(0, 20) + 0.05), ["S01"] * 20)
    assert result.verdict().endswith("at least 60 days, and this run has 20.")
    assert result.significance()[["p_value", "sharpe_low"]].isna().all(axis=None)


def test_simulated_prices_are_named():
    assert "simulated" in qb.backtest(qb.load("demo"), "random", seeds=2).verdict()


def test_intervals_recompute_the_median_over_seeds_on_shared_days(skilful):
    returns, year = skilful.returns("random").to_numpy(), skilful.market.days_per_year
    annual, sharpe = [], []
    for rows in bootstrap.resampled_days(500)[:1000]:
        history = returns[rows]
        annual.append(np.median(np.prod(1 + history, axis=0) ** (year / 500) - 1))
        sharpe.append(np.median(history.mean(axis=0) / history.std(axis=0, ddof=1)) * year**0.5)
    row = skilful.significance().loc["random"]
    for figure, draws in {"annual_return": annual, "sharpe": sharpe}.items():
        assert [row[f"{figure}_low"], row[f"{figure}_high"]] == pytest.approx(
            np.quantile(draws, [0.05, 0.95]).tolist(), abs=1e-4
        )
        assert row[figure] == skilful.summary().at["random", figure]


def test_confidence_set_drops_only_the_clearly_worse_and_accepts_copies():
    first, second, third = (noise(6, 400, 3) - noise(6, 400, 3).mean(axis=0)).T
    values = confidence_set(np.column_stack([third - 0.01, first, second - 1e-5, first]))
    assert values[0] < 0.01 and values[2] > 0.5 and values[1] == values[3] == 1
    assert confidence_set(np.column_stack([first, first])).tolist() == [1, 1]
