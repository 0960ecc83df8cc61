import copy
import math
import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats

from benchmarks.stable_accuracy import errors
from quantbandit import QuantbanditError, Stable
from quantbandit.stable.quadrature import integrate
from tests.stable.strategies import laws, seeds, standard_laws

METHODS = ("logpdf", "pdf", "cdf", "sf", "ppf", "isf")
POINTS = np.sinh(np.linspace(-9, 9, 60))
# x, α, β, and the log-density, cdf and sf that benchmarks.stable_accuracy.reference gives.
CORNERS = [
    (1.3, 1.0000001, 0.5, -2.0441994976340774, 0.7067870123793645, 0.29321298762063575),
    (-0.6, 0.99999997, 1e-07, -1.4522145648014235, 0.3279791139394539, 0.6720208860605463),
    (1e5, 1.0, -0.4, -24.681460374140148, 0.9999980901946177, 1.90980538249478e-06),
    (-3, 1.0, 1.0, -24.905932365482478, 3.657920025754287e-13, 0.9999999999996344),
    (12.0, 1.9999999, 0.2, -23.301240940385554, 0.9999999995646319, 4.353681347289034e-10),
    (-9, 1.4, 0.999999999, -27.205297048711316, 9.876408369827665e-12, 0.9999999999901238),
    (-1.2, 0.6, 1.0, -6.8712557082133925, 1.227743095198187e-05, 0.9999877225690482),
    (-0.3, 0.5, 0.3, -0.7182487772428007, 0.31445284184451533, 0.6855471581554848),
    (1e300, 0.7, -0.2, -1175.8974820907506, 1.0, 2.9451960140661297e-211),
    (-1e15, 1.0001, 0.9, -72.52827937698324, 3.171940684323694e-17, 1.0),
]


def test_reference_table():
    for row in pd.read_csv(Path(__file__).with_name("reference.csv")).itertuples():
        law = Stable(row.alpha, row.beta)
        assert law.logpdf(row.x) == pytest.approx(row.logpdf, rel=1e-8, abs=1e-8), row
        assert math.isnan(row.sf) or law.sf(row.x) == pytest.approx(row.sf, rel=1e-8, abs=0), row


@pytest.mark.parametrize(("x", "alpha", "beta", "logpdf", "cdf", "sf"), CORNERS)
def test_corners(x, alpha, beta, logpdf, cdf, sf):
    law = Stable(alpha, beta)
    assert_allclose([law.logpdf(x), law.cdf(x), law.sf(x)], [logpdf, cdf, sf], rtol=1e-8)


def test_a_thin_tail_against_mpmath():
    assert max(errors(30.0, 1.9, -1.0)) < 1e-8


def test_no_flat_spot_at_alpha_one():
    found = [Stable(alpha, 0.5).pdf(1) for alpha in (0.999, 1, 1.001)]
    assert found == pytest.approx([0.159840122, 0.159936269, 0.160032338], abs=1e-9)


def test_the_tail_never_drops_to_zero():
    assert_allclose(Stable(1.7).sf([200, 500]), [1.609507e-5, 3.389003e-6], rtol=3e-7)


def test_the_thin_side_of_a_fully_skewed_law():
    assert Stable(1.5, 1).logpdf([-5, -8]) == pytest.approx([-16.426838, -54.225282], abs=1e-6)


def test_a_point_too_near_loc_to_standardise_keeps_its_side():
    law = Stable(1.2, 0.8, scale=10)
    assert law.cdf(-5e-324) == pytest.approx(law.cdf(0))


def test_the_mean_is_not_the_location():
    assert Stable(1.5, 0.5, 0.01, 0.001).mean() == pytest.approx(0.006)
    assert Stable(1.5, 0.0, 0.01, 0.003).mean() == 0.003
    assert math.isnan(Stable(1).mean())
    assert math.isnan(Stable(0.7, 0.2).mean())


def test_alpha_two_keeps_its_scale():
    law = Stable(2, scale=0.02, loc=0.001)
    assert law.ppf(0.975) == pytest.approx(0.0564362, abs=1e-7)
    assert law.rvs(100_000, 0).std() == pytest.approx(0.0282843, rel=0.01)


@pytest.mark.parametrize(
    ("law", "twin"),
    [
        (Stable(2, 0.7, 3, 1), stats.norm(1, 3 * math.sqrt(2))),
        (Stable(1, 0, 3, 1), stats.cauchy(1, 3)),
        (Stable.from_s1(0.5, 1, 3, 1), stats.levy(1, 3)),
        (Stable.from_s1(0.5, -1, 3, 1), stats.levy_l(1, 3)),
    ],
)
@pytest.mark.parametrize("method", METHODS)
def test_closed_forms_with_nan_and_infinities(law, twin, method):
    levels = [-0.1, 0, 1e-6, 0.01, 0.4, 0.5, 0.9, 1, 1.1]
    x = np.array([np.nan, -np.inf, np.inf, *(levels if method in ("ppf", "isf") else POINTS[15:-15])])
    assert_allclose(getattr(law, method)(x), getattr(twin, method)(x), rtol=1e-7, atol=1e-100)


@pytest.mark.parametrize("alpha", [0.8, 1.0, 1.5])
def test_s1_is_scipys_default(alpha):
    law = Stable.from_s1(alpha, 0.6, 2.0, 1.0)
    assert law.to_s1() == pytest.approx((alpha, 0.6, 2.0, 1.0))
    assert_allclose(
        law.pdf([-2, 3.0]), stats.levy_stable.pdf([-2, 3.0], alpha, 0.6, loc=1, scale=2), rtol=1e-6
    )


@pytest.mark.parametrize("method", METHODS)
def test_shapes_as_in_scipy(method):
    call = getattr(Stable(1.5, 0.3), method)
    grid = np.linspace(0.1, 0.9, 6).reshape(2, 3)
    assert isinstance(call(0.1), np.float64)
    assert call(grid.T).shape == (3, 2)
    assert call([]).shape == (0,)
    assert_allclose(call(grid.T), call(grid).T)
    assert_allclose(call(pd.Series([0.1, None], dtype="Float64")), [call(0.1), np.nan])
    assert_allclose(call(pd.Series(grid[0])), call(list(grid[0])))
    assert call(1) == call(1.0)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("alpha", 0.49),
        ("alpha", 2.01),
        ("alpha", "x"),
        ("beta", -1.1),
        ("beta", np.nan),
        ("scale", 0),
        ("loc", np.inf),
    ],
)
def test_parameters_are_refused_by_name(name, value):
    with pytest.raises(QuantbanditError, match=name):
        Stable(**{"alpha": 1.5, name: value})


def test_bad_arguments_are_refused():
    for x in ("many", [1j]):
        with pytest.raises(QuantbanditError, match="real numbers"):
            Stable(1.5).pdf(x)
    with pytest.raises(QuantbanditError, match="size"):
        Stable(1.5).rvs(-1)


@given(standard_laws)
def test_the_pieces_match_the_integral(law):
    density, below, above = integrate(law.alpha, law.beta, POINTS)
    assert_allclose(law.logpdf(POINTS), density, rtol=1e-8, atol=1e-8)
    assert_allclose([law.cdf(POINTS), law.sf(POINTS)], np.exp([below, above]), rtol=1e-7, atol=1e-300)


@pytest.mark.parametrize("alpha", [0.9, 1.0, 1.1, 1.3, 1.6, 1.9, 1.99])
@pytest.mark.parametrize("beta", [0.0, 0.6, 0.98, 1.0])
def test_fourier_pieces_match_the_integral_up_to_the_edge_of_a_thin_tail(alpha, beta):
    law, z = Stable(alpha, beta), np.sinh(np.linspace(-12, 12, 1500))
    density, below, above = integrate(alpha, beta, z)
    assert_allclose(law.logpdf(z), density, rtol=1e-8, atol=1e-8)
    assert_allclose([law.cdf(z), law.sf(z)], np.exp([below, above]), rtol=2e-8, atol=1e-300)


@pytest.mark.parametrize(("alpha", "z"), [(1.0, -451.0), (1.001, -655.0)])
def test_a_log_density_near_the_largest_float_is_a_number(alpha, z):
    law = Stable(alpha, 1.0)
    assert law.logpdf(z) == pytest.approx(integrate(alpha, 1.0, np.array([z]))[0, 0])
    assert (law.pdf(z), law.cdf(z)) == (0, 0)


@pytest.mark.parametrize(("alpha", "beta"), [(1.11, 0.4), (1.52, -0.8), (1.87, 0.3)])
def test_a_usual_law_needs_no_integral(alpha, beta, monkeypatch):
    monkeypatch.delattr("quantbandit.stable.interpolant.integrate")
    law, z = Stable(alpha, beta), np.sinh(np.linspace(-10, 10, 500) / alpha)
    assert np.isfinite([law.logpdf(z), np.log(law.cdf(z))]).all()


@given(standard_laws)
def test_reflection(law):
    mirrored = Stable(law.alpha, -law.beta)
    assert_allclose(law.logpdf(POINTS), mirrored.logpdf(-POINTS), rtol=1e-8, atol=1e-8)
    assert_allclose(law.cdf(POINTS), mirrored.sf(-POINTS), rtol=1e-7, atol=1e-300)


@given(laws)
def test_scale_and_shift(law):
    standard, x = Stable(law.alpha, law.beta), POINTS * law.scale + law.loc
    assert_allclose(law.logpdf(x), standard.logpdf(POINTS) - math.log(law.scale), rtol=1e-8, atol=1e-8)
    assert_allclose(law.sf(x), standard.sf(POINTS), rtol=1e-7, atol=1e-300)


@given(laws, st.floats(1e-100, 1, exclude_max=True))
def test_quantiles_invert_the_tails(law, level):
    assert_allclose([law.cdf(law.ppf(level)), law.sf(law.isf(level))], level, rtol=1e-7)


def test_a_quantile_beyond_the_floats_is_infinite():
    assert_allclose(Stable(0.5).isf([1e-150, 1e-300]), [1e300 / (2 * math.pi), np.inf])


def test_many_quantiles_at_once():
    law, levels = Stable(1.2, -0.8), np.random.default_rng(0).random(50_000)
    assert_allclose(law.cdf(law.ppf(levels)), levels, rtol=1e-9)


@given(laws, seeds)
def test_draws_follow_the_cdf(law, seed):
    assert stats.kstest(law.rvs(20_000, seed), law.cdf, method="asymp").pvalue > 1e-5


def test_draws_are_the_textbook_transform_of_their_uniforms():
    uniform, (alpha, beta) = np.random.default_rng(1).random((20_000, 2)), (1.3, -0.6)
    angle, wait, skew = (
        np.pi * (uniform[:, 0] - 0.5),
        -np.log(uniform[:, 1]),
        beta * np.tan(np.pi * alpha / 2),
    )
    turned = alpha * angle + np.arctan(skew)
    expected = np.sin(turned) * (np.hypot(1, skew) / np.cos(angle)) ** (1 / alpha)
    expected *= (np.cos(angle - turned) / wait) ** (1 / alpha - 1)
    assert_allclose(Stable(alpha, beta).rvs(20_000, 1), expected - skew, rtol=1e-9, atol=1e-11)


def test_draws_take_shapes_and_generators():
    law, rng = Stable(1.5, 0.3, 2, 1), np.random.default_rng(3)
    assert_array_equal(np.concatenate([law.rvs(7, rng), law.rvs(9000, rng)]), law.rvs(9007, 3))
    assert isinstance(law.rvs(), float)
    assert law.rvs((2, 3), np.random.RandomState(0)).shape == (2, 3)
    assert law.rvs(0).shape == (0,)


def test_a_used_law_can_be_copied_and_shared_by_threads():
    law = Stable(0.61, 0.37)
    samples = [law.rvs(300, seed) for seed in range(8)]
    with ThreadPoolExecutor(4) as pool:
        found = list(pool.map(law.logpdf, samples))
    assert_allclose(np.ravel(found), integrate(0.61, 0.37, np.ravel(samples))[0], atol=1e-8)
    assert pickle.loads(pickle.dumps(law)) == copy.deepcopy(law) == law


def test_importing_is_light():
    code = "import sys, quantbandit.stable; print({'pandas', 'scipy.special'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
