import io
import json

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from scipy import stats

from quantbandit import Market, QuantbanditError, Stable, fit_returns, fit_stable, read_prices
from quantbandit.report.fits import plot_histogram, plot_shapes, plot_tails

DAYS = pd.bdate_range("2020-01-01", periods=1001)
RNG = np.random.default_rng(0)
RETURNS = {
    "FLAT": np.zeros(1000),
    "NEW": np.append(np.full(995, np.nan), [0.01, 0.02, -0.01, 0.03, 0.0]),
    "NORMAL": RNG.permutation(stats.norm.ppf(np.arange(1, 1001) / 1001, scale=0.01)),
    "SKEWED": Stable(1.5, 0.7, 0.004).rvs(1000, RNG),
    "STUDENT": np.where(np.arange(1000) % 10 == 3, np.nan, 0.01 * RNG.standard_t(3, 1000)),
}
CLOSES = pd.DataFrame(
    {code: 10 * np.exp(pd.Series([0, *values]).cumsum()) for code, values in RETURNS.items()}
)
BARS = CLOSES.assign(date=DAYS).melt("date", var_name="code", value_name="close").dropna()
MARKET = Market.from_bars(BARS)


@pytest.fixture(scope="module")
def fits():
    return fit_returns(MARKET)


@pytest.fixture
def prices(tmp_path):
    BARS.to_csv(tmp_path / "prices.csv", index=False)
    return tmp_path / "prices.csv"


def test_a_row_matches_independent_figures(fits):
    x, row = RETURNS["SKEWED"], fits.loc["SKEWED"]
    law = Stable(*row[["alpha", "beta", "scale", "loc"]])
    assert row["alpha"] == pytest.approx(fit_stable(x).law.alpha)
    assert row["beta_se"] == pytest.approx(fit_stable(x).standard_errors["beta"])
    assert (row["mean"], row["sample_mean"]) == pytest.approx((law.mean(), x.mean()))
    assert law.cdf(row["value_at_risk"]) == pytest.approx(0.01)
    assert row["ks"] == pytest.approx(stats.kstest(x, law.cdf).statistic)
    assert row["aic_stable"] == pytest.approx(8 - 2 * law.logpdf(x).sum())
    assert row["aic_normal"] == pytest.approx(4 - 2 * stats.norm.logpdf(x, *stats.norm.fit(x)).sum())
    assert row["aic_student"] == pytest.approx(
        6 - 2 * stats.t.logpdf(x, *stats.t.fit(x, 3, loc=0, scale=0.005)).sum(), abs=0.05
    )
    assert row["skew_lr"] == pytest.approx(row["aic_symmetric"] + 2 - row["aic_stable"])
    assert fits["skew_p"].dropna().to_numpy() == pytest.approx(stats.chi2.sf(fits["skew_lr"].dropna(), 1))


def test_each_stock_prefers_its_own_law(fits):
    assert fits["best"].tolist() == ["", "", "normal", "stable", "student"]


def test_a_stock_that_cannot_be_fitted_keeps_its_row(fits):
    assert "constant" in fits["reason"]["FLAT"]
    assert "at least 10" in fits["reason"]["NEW"]
    assert fits["alpha"].isna().tolist() == [True, True, False, False, False]
    assert fits["converged"].tolist() == [False, False, True, True, True]


def test_only_traded_days_in_the_window_count(fits):
    assert fits["days"].tolist() == [1000, 5, 1000, 1000, 900]
    assert fit_returns(MARKET, DAYS[101], DAYS[200])["days"].tolist() == [100, 0, 100, 100, 90]


def test_only_a_market_is_taken():
    with pytest.raises(QuantbanditError, match="fit_stable"):
        fit_returns(CLOSES)


def test_real_stocks_prefer_student(real_data):
    fits = fit_returns(read_prices(real_data / "sz100.csv.gz"), "2016-07-01", "2020-07-17")
    assert fits["converged"].all()
    assert fits["alpha"].median() == pytest.approx(1.57, abs=0.02)
    assert (fits["best"] == "student").sum() > 85


def test_the_command_prints_each_format(cli, prices, fits):
    table = cli("fit", "--prices", prices)
    assert table.status == 0
    assert "FLAT was not fitted" in table.out
    assert "Fitted 3 of 5" in table.out
    rows = json.loads(cli("fit", "--prices", prices, "--format", "json").out)["summary"]
    assert (rows[0]["alpha"], rows[3]["alpha"]) == (None, pytest.approx(fits["alpha"]["SKEWED"]))
    sheet = pd.read_csv(io.StringIO(cli("fit", "--prices", prices, "--format", "csv").out), index_col="code")
    assert sheet["scale"].to_numpy() == pytest.approx(fits["scale"].to_numpy(), nan_ok=True)


@pytest.mark.parametrize("output", ["table", "json", "csv"])
def test_the_demo_says_that_it_is_simulated(cli, output):
    assert "(simulated)" in cli("fit", "--start", "2020-07-08", "--format", output).out


def test_the_command_draws(cli, prices, tmp_path):
    assert cli("fit", "--prices", prices, "--plot", tmp_path / "fits.svg", "--stock", "SKEWED").status == 0
    picture = (tmp_path / "fits.svg").read_text(encoding="utf-8")
    assert all(words in picture for words in ("SKEWED in", "Asymmetric", "Stable, left", "Tail index"))


@pytest.mark.parametrize(
    ("name", "stock", "cause"),
    [
        ("a.txt", "SKEWED", ".png"),
        ("no/a.png", "SKEWED", "folder"),
        ("a.png", "FLAT", "constant"),
        ("a.png", "X", "Unknown"),
    ],
)
def test_a_picture_that_cannot_be_drawn_is_refused(cli, prices, tmp_path, name, stock, cause):
    outcome = cli("fit", "--prices", prices, "--plot", tmp_path / name, "--stock", stock)
    assert outcome.status == 1
    assert cause in outcome.err
    assert not (tmp_path / name).exists()


def test_the_histogram_is_a_density_under_both_fits():
    counts = np.ceil(np.random.default_rng(0).lognormal(3, 1, 1500))
    ax = plot_histogram(counts, Figure().subplots())
    heights, edges, _ = ax.patches[0].get_data()
    assert heights @ np.diff(edges) == pytest.approx((counts < edges[-1]).mean())
    assert (edges % 1 == 0.5).all()
    for line, fixed in zip(ax.lines, ({"beta": 0}, {}), strict=True):
        assert line.get_ydata() == pytest.approx(fit_stable(counts, **fixed).law.pdf(line.get_xdata()))


def test_the_tail_plot_shows_the_extremes():
    x = RETURNS["SKEWED"]
    ax = plot_tails(x, Figure().subplots())
    assert (ax.get_xscale(), ax.get_yscale()) == ("log", "log")
    assert ax.lines[2].get_xydata()[0] == pytest.approx([x.max() - np.median(x), 0.001])


@pytest.mark.filterwarnings("error")
def test_shapes_are_drawn_whatever_the_codes(fits):
    figure = Figure()
    ax = plot_shapes(fits.rename({"SKEWED": "平安银行", "NORMAL": "$\\x$"}), figure.subplots())
    figure.savefig(io.BytesIO())
    assert ax.collections[1].get_offsets().tolist() == [fits.loc["SKEWED", ["beta", "alpha"]].tolist()]
