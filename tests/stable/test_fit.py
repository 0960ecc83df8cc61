import math
from dataclasses import astuple, replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import optimize, stats

from quantbandit import QuantbanditError, Stable, fit_stable
from quantbandit.stable.characteristic import estimate
from quantbandit.stable.fourier import log_likelihood
from quantbandit.stable.newton import Box, differenced
from quantbandit.stable.rivals import fit_student, normal_loglik
from quantbandit.stable.shape import NAMES
from tests.stable.strategies import laws, seeds

LAW = Stable(1.5, 0.4, 0.02, 0.001)
SAMPLE = LAW.rvs(1000, 0)
METHODS = ["mle", "characteristic"]


def gain_of_a_search(fit, x):
    """How much a search on the exact density adds to the fit's log-likelihood."""
    free = [name for name in NAMES if name not in fit.fixed]

    def loss(values):
        try:
            return min(-replace(fit.law, **dict(zip(free, values, strict=True))).logpdf(x).sum(), 1e300)
        except QuantbanditError:
            return 1e300

    start = [getattr(fit.law, name) for name in free]
    return -optimize.minimize(loss, start, method="Nelder-Mead", options={"maxfev": 120}).fun - fit.loglik


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("law", [LAW, Stable(0.6, -0.5), Stable(1, 0.8, 1e6, -1e7), Stable(1.9, 0, 1e-200)])
def test_a_large_sample_gives_its_law_back(law, method):
    x = law.rvs(20_000, 1)
    fit = fit_stable(x, method)
    assert fit.converged
    assert method != "mle" or fit.loglik > law.logpdf(x).sum()
    assert fit.loglik == pytest.approx(fit.law.logpdf(x).sum(), abs=1e-6)
    assert (
        np.abs(np.subtract(astuple(fit.law), astuple(law))) < 4 * np.array([*fit.standard_errors.values()])
    ).all()


@pytest.mark.parametrize(
    ("x", "fixed"),
    [
        (SAMPLE, {}),
        (SAMPLE, {"beta": 0}),
        (SAMPLE, {"beta": -1}),  # puts values far into a thin tail
        (SAMPLE, {"alpha": 0.7, "beta": 1}),  # and outside the first guess's support
        (SAMPLE, {"scale": 0.03, "loc": 0.0}),
        (np.append(SAMPLE, 1e200), {}),
        (Stable(0.55, 1).rvs(300, 2), {}),
        (np.random.default_rng(0).exponential(size=40), {}),
    ],
)
def test_the_fit_is_a_maximum(x, fixed):
    fit = fit_stable(x, **fixed)
    assert fit.converged
    assert {name: getattr(fit.law, name) for name in fit.fixed} == fixed
    assert [fit.standard_errors[name] for name in fixed] == [0] * len(fixed)
    assert gain_of_a_search(fit, x) < 1e-3


def test_the_higher_of_two_peaks_wins():
    rng = np.random.default_rng(143)
    x = np.clip(rng.standard_t(2, 100), -3.5, 3.5)
    profile = [fit_stable(x, alpha=alpha).loglik for alpha in np.linspace(1.1, 2, 19)]
    assert np.count_nonzero(np.diff(np.diff(profile) > 0)) >= 2
    assert fit_stable(x).loglik > max(profile) - 1e-3


@pytest.mark.parametrize(
    "theta", [(0.55, 0.3, 0.1, 0), (0.9, -0.9, 0, 0.2), (1.0, 0.5, 0, 0), (1.97, 0.2, -0.1, 0)]
)
def test_fourier_derivatives_match_differences_of_the_exact_density(theta):
    x, theta = np.sort(Stable(*theta[:2]).rvs(500, 0)), np.array(theta)
    box = Box(np.full(4, -9.0), np.full(4, 9.0), np.ones(4))
    exact = differenced(
        lambda t: Stable(t[0], t[1], math.exp(t[2]), t[3]).logpdf(x).sum(), theta, np.full(4, 2e-4), box
    )
    point, trusted = log_likelihood(x, theta)
    assert trusted
    assert point.value == pytest.approx(exact.value, abs=1e-3)
    assert_allclose(point.gradient, exact.gradient, rtol=1e-3, atol=0.02)
    assert_allclose(point.hessian, exact.hessian, rtol=1e-2, atol=0.5)


@pytest.mark.parametrize("method", METHODS)
def test_small_numbers_do_not_stall_it(method):
    fit = fit_stable(-0.001 + 0.004 * np.tan(np.pi * (np.arange(1, 1000) / 1000 - 0.5)), method)
    assert astuple(fit.law) == pytest.approx((1, 0, 0.004, -0.001), rel=0.04, abs=1e-6)


def test_alpha_two_is_the_normal_fit():
    fit = fit_stable(SAMPLE, alpha=2)
    assert_allclose(astuple(fit.law), (2, 0, SAMPLE.std() / math.sqrt(2), SAMPLE.mean()), rtol=1e-4)
    assert fit.standard_errors["loc"] == pytest.approx(SAMPLE.std() / math.sqrt(1000), rel=1e-3)
    assert fit.loglik == pytest.approx(normal_loglik(SAMPLE))


def test_everything_fixed_gives_the_likelihood():
    fit = fit_stable(SAMPLE, **vars(LAW))
    assert fit.law == LAW
    assert fit.aic == pytest.approx(-2 * LAW.logpdf(SAMPLE).sum())


@pytest.mark.parametrize("method", METHODS)
def test_bounds_are_reported(method):
    light = fit_stable(np.linspace(0, 1, 500), method)
    assert (light.law.alpha, light.law.beta, light.at_bound) == (2, 0, ("alpha",))
    assert math.isnan(light.standard_errors["beta"])
    assert light.intervals()["beta"] == (-1, 1)
    assert "alpha 2 (on its bound)" in repr(light)
    skewed = fit_stable(np.random.default_rng(0).exponential(size=500), method)
    assert (skewed.law.beta, skewed.at_bound) == (1, ("beta",))
    assert fit_stable(SAMPLE, method).at_bound == ()


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(
    ("x", "cause"),
    [
        ([], "at least 10"),
        (range(9), "at least 10"),
        ([0.002] * 60, "constant"),
        ([0.0] * 40 + [*range(1, 61)], "40 of the 100 values are 0"),
        ([*range(20), np.nan, np.inf], "2 of 22 are NaN or infinite"),
        ([-1e308, *range(20), 1e308], "span too much"),
        (np.eye(10), "one sample"),
        (["a"] * 20, "real numbers"),
    ],
)
def test_bad_samples_are_refused(x, cause, method):
    with pytest.raises(QuantbanditError, match=cause):
        fit_stable(x, method)


def test_bad_options_are_refused():
    with pytest.raises(QuantbanditError, match="Did you mean 'mle'"):
        fit_stable(SAMPLE, "ml")
    with pytest.raises(QuantbanditError, match="beta"):
        fit_stable(SAMPLE, beta=2)
    with pytest.raises(QuantbanditError, match="every value a density"):
        fit_stable(SAMPLE, alpha=0.5, beta=1, scale=1e-4, loc=0)
    with pytest.raises(QuantbanditError, match="level"):
        fit_stable(SAMPLE).intervals(95)


@given(laws, seeds, st.floats(1e-6, 1e6), st.sampled_from(METHODS))
def test_a_fit_mirrors_and_rescales(law, seed, factor, method):
    x = law.rvs(300, seed)
    fit, image = fit_stable(x, method), fit_stable(factor * (3 - x), method)
    alpha, beta, scale, loc = astuple(image.law)
    assert (alpha, -beta) == pytest.approx((fit.law.alpha, fit.law.beta), abs=1e-3)
    assert (scale / factor, 3 - loc / factor) == pytest.approx(
        (fit.law.scale, fit.law.loc), abs=1e-3 * law.scale
    )


@given(laws, seeds, st.integers(-200, 200))
def test_the_quick_estimate_ignores_the_unit_exactly(law, seed, power):
    x = law.rvs(250, seed)
    alpha, beta, scale, loc = estimate(x)
    assert estimate(x * 2.0**power) == (alpha, beta, scale * 2.0**power, loc * 2.0**power)


@pytest.mark.parametrize("method", METHODS)
def test_standard_errors_match_the_spread_of_estimates(method):
    fits = [fit_stable(LAW.rvs(1000, seed), method) for seed in range(200)]
    errors = np.mean([[*fit.standard_errors.values()] for fit in fits], axis=0)
    assert_allclose(errors, np.std([astuple(fit.law) for fit in fits], axis=0), rtol=0.15)


def test_an_interval_ends_where_the_likelihood_ratio_is_critical():
    x = Stable(1.9, 0.2, 0.02).rvs(1000, 3)
    fit = fit_stable(x)
    for name, row in fit.summary(0.9).iterrows():
        assert row["low"] < row["estimate"] < row["high"]
        for end in row["low"], row["high"]:
            ratio = 2 * (fit.loglik - fit_stable(x, **{name: end}).loglik)
            assert ratio == pytest.approx(stats.chi2.ppf(0.9, 1), abs=0.02)


@pytest.mark.parametrize("df", [0.8, 4, 30])
def test_student_fit_matches_scipy(df):
    x = 0.01 * np.random.default_rng(0).standard_t(df, 2000)
    best = stats.t.fit(x, df, loc=0, scale=0.01)
    found_df, loglik = fit_student(x)
    assert found_df == pytest.approx(best[0], rel=0.01)
    assert loglik == pytest.approx(stats.t.logpdf(x, *best).sum(), abs=0.01)


@pytest.mark.parametrize("outlier", [1e9, -1e20, 1e28, 9.97e36])
def test_a_fit_reaches_the_peak_past_one_enormous_value(outlier):
    x = np.append(Stable(1.9, 0.6).rvs(1000, 1), outlier)
    fit = fit_stable(x)
    bounds = [(0.5, 2), (-1, 1), (0.1, 9), (-9, 9)]
    polished = optimize.minimize(
        lambda theta: -Stable(*theta).logpdf(x).sum(), astuple(fit.law), method="Nelder-Mead", bounds=bounds
    )
    assert fit.converged and -polished.fun < fit.loglik + 1e-3
