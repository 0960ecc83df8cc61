import itertools

import matplotlib
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure

import quantbandit as qb
from quantbandit.report import style
from quantbandit.report.charts import CHARTS
from quantbandit.strategies import built_in
from tests.report import runs

# Linear RGB as seen with all cones, without red ones and without green ones (Machado et al. 2009).
VISIONS = [
    np.eye(3),
    [[0.152, 1.053, -0.205], [0.115, 0.786, 0.099], [-0.004, -0.048, 1.052]],
    [[0.367, 0.861, -0.228], [0.280, 0.673, 0.047], [-0.012, 0.043, 0.969]],
]


@pytest.mark.filterwarnings("error::UserWarning")
@pytest.mark.parametrize("name", CHARTS)
def test_each_chart_draws_on_the_given_axes_and_changes_no_setting(name):
    ax, before = Figure().subplots(), dict(matplotlib.rcParams)
    assert getattr(runs.ordinary().plot, name)(ax, strategy="random") is ax
    assert ax.has_data() and "simulated" in ax.get_title("left")
    assert dict(matplotlib.rcParams) == before


def test_curves_are_medians_in_the_strategys_colour():
    result = runs.ordinary()
    expected = {"equity": result.equity("random") / 1e6, "regret": result.regret("random")}
    for name, values in expected.items():
        lines = {line.get_label(): line for line in getattr(result.plot, name)(Figure().subplots()).lines}
        assert lines["random"].get_ydata()[1:] == pytest.approx(values.median(axis=1).to_numpy())
        assert lines["random"].get_color() == style.colours(["random"])["random"]
        assert {"epsilon-greedy", "equal-weight"} < set(lines)


def test_the_index_starts_from_its_close_before_the_run():
    result = runs.ordinary()
    index, first = result.market.index, result.run.board.rows.start
    line = result.plot.equity(Figure().subplots()).lines[-1]
    assert line.get_ydata() == pytest.approx((index.iloc[first:] / index.iloc[first - 1]).to_numpy())


def test_a_chart_makes_its_own_figure_and_names_what_is_wrong():
    from matplotlib import pyplot

    plot = runs.ordinary().plot
    figure = plot.drawdown().figure
    assert pyplot.fignum_exists(figure.number)
    pyplot.close(figure)
    assert set(dir(plot)) == set(CHARTS)
    with pytest.raises(AttributeError, match="Did you mean 'equity'"):
        plot.equit()
    with pytest.raises(qb.QuantbanditError, match="one strategy"):
        plot.holdings()
    with pytest.raises(qb.QuantbanditError, match="Did you mean 'random'"):
        plot.equity(strategy="randon")


@given(
    st.lists(st.sampled_from([*built_in(), "random:a=1", "random:a=2", *map(str, range(40))]), unique=True)
)
def test_colours_differ_within_a_run_and_built_in_ones_never_change(names):
    colours = style.colours(names)
    assert len(set(colours.values())) == len(names) + 1
    assert all(colours[name] == style.colours([name])[name] for name in names if name in built_in())


def test_a_strategy_keeps_its_colour_with_parameters():
    assert style.colours(["ucb1:a=1"])["ucb1:a=1"] == style.colours(["ucb1"])["ucb1"]


@pytest.mark.parametrize("vision", VISIONS)
def test_colours_stay_apart_for_the_colour_blind(vision):
    palette = np.array([to_rgb(colour) for colour in style.colours(map(str, range(12))).values()])
    seen = np.clip(palette**2.2 @ np.transpose(vision), 0, 1) ** (1 / 2.2)
    assert min(np.linalg.norm(one - other) for one, other in itertools.combinations(seen, 2)) > 0.14
