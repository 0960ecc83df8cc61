import numpy as np
import pytest
from arch.bootstrap import SPA
from hypothesis import given
from hypothesis import strategies as st

from quantbandit.analysis import bootstrap, deflated, metrics
from quantbandit.analysis.bootstrap import Edge


def sample(days, mean=0.0, seed=0):
    values = np.random.default_rng(seed).standard_t(4, days + 1) * 0.01
    return values[1:] + 0.4 * values[:-1] + mean


@pytest.mark.parametrize("days", [200, 257])
def test_p_value_is_that_of_archs_studentised_test(days):
    series = sample(days)
    series += 0.0015 - series.mean()
    theirs = SPA(np.zeros(days), -series, bootstrap.BLOCK, bootstrap.DRAWS, seed=bootstrap.SEED)
    theirs.compute()
    assert 0.01 < theirs.pvalues["upper"] < 0.3
    assert Edge(series).p_value() == pytest.approx(theirs.pvalues["upper"])


def test_standard_error_is_the_spread_of_resampled_means():
    series = sample(300)
    means = series[bootstrap.resampled_days(300)].mean(axis=1)
    assert Edge(series).error == pytest.approx(means.std(), rel=0.05)


def test_p_value_falls_with_the_edge_past_what_the_draws_resolve():
    values = [Edge(sample(300, mean)).p_value() for mean in np.linspace(0, 0.008, 17)]
    assert values == sorted(values, reverse=True)
    assert 0 < values[-1] < 1e-6


def test_more_trials_raise_the_p_value_and_the_smallest_edge():
    edge = Edge(sample(300, 0.004))
    assert edge.p_value(7) == pytest.approx(7 * edge.p_value())
    smallest = [edge.detectable(0.05, tried) / edge.error for tried in (1, 5, 1000)]
    assert smallest == pytest.approx([1.645 + 0.842, 2.326 + 0.842, 3.891 + 0.842], rel=0.2)


@pytest.mark.parametrize("series", [np.zeros(100), np.full(100, 0.002), sample(59, 0.05), np.array([0.1])])
def test_flat_or_short_series_prove_nothing(series):
    edge = Edge(series)
    assert not edge.is_positive(0.05)
    assert np.isnan([edge.p_value(), *edge.interval(), edge.detectable(0.05)]).all()


def test_one_lucky_day_proves_nothing():
    assert not Edge(np.eye(200)[77]).is_positive(0.05)


@given(st.integers(0, 1000), st.integers(-8, 8))
def test_the_unit_changes_no_test(seed, power):
    series = sample(80, 0.002, seed)
    assert Edge(series * 2.0**power).p_value() == pytest.approx(Edge(series).p_value())


@given(st.integers(0, 1000), st.integers(1, 9))
def test_quantiles_are_numpys(seed, seeds):
    rng = np.random.default_rng(seed)
    values = rng.normal(size=(6, seeds))
    values[:, 1:][rng.random((6, seeds - 1)) < 0.3] = np.nan
    assert metrics.quantiles(values) == pytest.approx(np.nanquantile(values, [0.05, 0.5, 0.95], axis=1))


@pytest.mark.parametrize(("trials", "confidence"), [(100, 0.900397), (46, 0.950502)])
def test_deflated_sharpe_of_bailey_and_lopez_de_prado(trials, confidence):
    assert deflated.luck_threshold(0.5 / 250, 100) == pytest.approx(0.113172, abs=1e-6)
    threshold = deflated.luck_threshold(0.5 / 250, trials)
    found = deflated.probabilistic_sharpe(2.5 / 250**0.5, threshold, 1250, skew=-3, kurtosis=10)
    assert found == pytest.approx(confidence, abs=1e-6)


def test_deflated_sharpe_of_a_series_uses_its_own_moments():
    from scipy import stats

    series = 0.012 - np.random.default_rng(1).exponential(0.01, 500)
    ratio, skew, kurtosis = series.mean() / series.std(ddof=1), stats.skew(series), stats.kurtosis(series) + 3
    expected = deflated.probabilistic_sharpe(ratio, deflated.luck_threshold(0.003, 20), 500, skew, kurtosis)
    assert 0.1 < expected < 0.99
    assert deflated.deflated_sharpe(series, 0.003, 20) == pytest.approx(expected)
    assert deflated.deflated_sharpe(series, np.nan, 1) > expected
    assert np.isnan(deflated.deflated_sharpe(np.full(100, 0.002), 0.003, 20))
