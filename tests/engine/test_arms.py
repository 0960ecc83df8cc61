"""What a strategy is shown: arms, the warm-up, rewards and the past."""

import sys

import numpy as np
import pandas as pd
import pytest

import quantbandit as qb
from quantbandit.engine import Board, Session, Settings
from quantbandit.strategies import StrategyError
from tests.engine.markets import EXAMPLES, A, B, C, market_of, small


class Recorder(qb.Strategy):
    """Wants the last arm, and keeps all that it is told."""

    def start(self, warmup):
        self.warmup, self.sizes, self.told, self.seen = warmup, [], [], []

    def score(self, n, rng):
        self.sizes.append(n)
        self.seen.append((self.past.days[-1], self.past.codes, self.past.close))
        return np.arange(n)

    def update(self, arm, reward):
        self.told.append((arm, reward))


def recorded(market, **settings):
    return Session(Board(market, Settings.of(**settings)), Recorder(), 0).strategy


@pytest.fixture
def listing():
    """A lists on day 1 and stays locked until day 3."""
    new = [None, {"pre_close": 5, "close": 7.2}, 7.92, 8.0, 8.4, 8.0]
    return market_of({A: new, B: [10, 10.1, 10.3, 10.2, 10.2, 10.6]})


def test_a_listing_is_an_arm_after_its_first_free_close(listing):
    strategy = recorded(listing, start="2024-03-05")
    assert strategy.sizes == [1, 1, 1, 2, 2]
    assert list(strategy.seen[-1][1]) == [B, A]
    assert strategy.told[-2:] == [(1, pytest.approx(np.log(8.4 / 8))), (1, pytest.approx(np.log(8 / 8.4)))]
    benchmark = qb.backtest(listing, "random", start="2024-03-05", seeds=1).returns("equal-weight")
    assert benchmark.iloc[1:4, 0].tolist() == pytest.approx([10.3 / 10.1 - 1, 10.2 / 10.3 - 1, 0.05 / 2])


def test_the_warm_up_has_no_median_no_locked_run_and_no_later_arm(listing):
    warmup = recorded(listing, start="2024-03-07", warmup=2).warmup
    half_gap = (np.log(10.3 / 10.1) - np.log(10.1 / 10)) / 2
    np.testing.assert_allclose(warmup, [[-half_gap, np.nan], [half_gap, np.nan]])
    assert np.isfinite(recorded(listing, start="2024-03-11").warmup[:, 1]).sum() == 1
    assert recorded(listing, warmup=0).warmup.shape == (0, 2)


def test_full_feedback_tells_every_arm_that_traded():
    market = market_of({A: [10, 10.1, None], B: [10, 10.2, 10.2], C: [10, 9.9, 9.9]})
    assert [arm for arm, _ in recorded(market, start="2024-03-05", feedback="full").told] == [0, 1, 2, 1, 2]
    assert [arm for arm, _ in recorded(market, start="2024-03-05").told] == [2, 2]


def test_only_members_are_picked():
    stays = [{"code": C, "entered": pd.Timestamp("2024-03-05"), "left": pd.Timestamp("2024-03-07")}]
    market = market_of({A: [10] * 6, C: [10] * 6}, spells=stays)
    result = qb.backtest(market, Recorder, start="2024-03-05", seeds=1)
    assert result.holdings().iloc[:, 0].tolist() == [A, C, C, A, A]


def test_with_no_arm_available_the_pick_is_cash():
    market = market_of({A: [10, 10, None, 10, 10]})
    result = qb.backtest(market, "epsilon-greedy", start="2024-03-05", seeds=1)
    assert result.holdings().iloc[:, 0].tolist() == [A, A, None, A]


def test_the_past_ends_yesterday_and_is_read_only():
    market = small()
    strategy = recorded(market)
    days = market.days[market.window()]
    for today, (yesterday, codes, close) in zip(days, strategy.seen, strict=True):
        assert yesterday == market.days[market.days < today][-1]
        np.testing.assert_array_equal(close, market.close.loc[:yesterday, codes])
        assert not close.flags.writeable


def test_the_memory_behind_the_past_holds_no_future():
    class Digger(qb.Strategy):
        def score(self, n, rng):
            behind = close = self.past.close
            while behind.base is not None:
                behind = behind.base
            assert behind.size > close.size and not behind[len(close) :].any()
            assert len(self.past.codes.to_numpy()) == n
            return np.zeros(n)

    assert qb.backtest(small(), Digger, seeds=2).holdings().notna().any(axis=None)


def test_a_signal_is_used_from_the_day_after_its_date(tmp_path):
    market = market_of({A: [10] * 5, B: [10] * 5})
    (tmp_path / "s.csv").write_text("date,1,sz000002\n20240307,3,\n20240305,1,2\n")
    result = qb.backtest(
        market, f"{EXAMPLES}/own_signal.py:table={tmp_path}/s.csv", start="2024-03-05", seeds=1
    )
    assert result.holdings().iloc[:, 0].tolist() == [None, B, B, A]


def test_the_signal_example_runs_on_demo():
    spec = f"{EXAMPLES}/own_signal.py:table={EXAMPLES}/signal.csv"
    held = qb.backtest(qb.load("demo"), spec, seeds=1).holdings().iloc[:, 0]
    assert set(held.dropna()) == {"003900.SZ", "003901.SZ", "003902.SZ", "003903.SZ"}


def test_momentum_holds_what_rose_most():
    market = small()
    picks = qb.backtest(market, f"{EXAMPLES}/momentum.py:days=5", seeds=1).picks().iloc[:, 0]
    rise = market.returns.fillna(0).rolling(5).sum().shift()
    agree = picks == rise.loc[picks.index].idxmax(axis=1)
    assert agree.mean() > 0.7  # the rest were suspended or newly listed


def test_scores_labelled_by_code_are_matched_by_code():
    class Labelled(qb.Strategy):
        def score(self, n, rng):
            return self.past.frame("close").iloc[-1].sort_values()

    market = market_of({A: [30, 30], B: [10, 10], C: [20, 20]})
    assert qb.backtest(market, Labelled, start="2024-03-05", seeds=1).holdings().iloc[0, 0] == A


@pytest.mark.parametrize("hold", [1, 3])
def test_a_plain_copy_of_epsilon_greedy_makes_the_same_picks(hold):
    result = qb.backtest(small(), ["epsilon-greedy", EXAMPLES / "greedy.py"], seeds=5, hold=hold)
    pd.testing.assert_frame_equal(result.picks("greedy"), result.picks("epsilon-greedy"))


def test_a_subclass_never_runs_its_parents_compiled_code():
    class Contrary(qb.EpsilonGreedy):
        def update(self, arm, reward):
            super().update(arm, -reward)

    result = qb.backtest(small(), ["epsilon-greedy", Contrary()], seeds=1)
    assert not result.picks("contrary").equals(result.picks("epsilon-greedy"))


def test_a_fault_is_reported_with_the_name_the_day_and_its_own_traceback():
    class Faulty(qb.Strategy):
        def score(self, n, rng):
            return np.ones(n) * (1 / (len(self.past.days) - 2))

    with pytest.raises(StrategyError) as caught:
        qb.backtest(market_of({A: [10] * 4}), Faulty)
    message = str(caught.value)
    assert message.startswith("Strategy 'faulty' failed on 2024-03-06, seed 0:")
    assert "test_arms.py" in message and "ZeroDivisionError" in message and "loop.py" not in message


def test_scores_of_the_wrong_length_are_refused():
    class Short(qb.Strategy):
        def score(self, n, rng):
            return [1.0]

    with pytest.raises(StrategyError, match="must return n = 2 numbers"):
        qb.backtest(market_of({A: [10] * 3, B: [10] * 3}), Short)


def test_state_that_outlives_a_seed_is_refused():
    class Leaky(qb.Strategy):
        totals = np.zeros(14)

        def score(self, n, rng):
            return self.totals[:n]

        def update(self, arm, reward):
            self.totals[arm] += reward

    with pytest.raises(StrategyError, match="picks differently when the same seed"):
        qb.backtest(small(), Leaky, seeds=2)
    with pytest.raises(StrategyError, match="picks differently when the same seed"):
        qb.sweep(small(), Leaky, {"rebalance": [1, 2]}, seeds=1)


def scoring(function):
    return type("Scoring", (qb.Strategy,), {"score": lambda self, n, rng: function(self.past)})


def test_a_monthly_table_is_known_at_the_months_end():
    market = market_of({A: [10] * 30, B: [10] * 30})
    table = pd.DataFrame({A: [1, 0, 1], B: [0, 1, 0]}, pd.period_range("2024-02", periods=3, freq="M"))
    held = qb.backtest(market, scoring(lambda past: past.latest(table)), seeds=1).holdings()[0]
    assert set(held[:"2024-04-01"]) == {A} and set(held["2024-04-02":]) == {B}
    with pytest.raises(StrategyError, match="'2024-02' is not a date"):
        qb.backtest(market, scoring(lambda past: past.latest(table.rename(index=str))), seeds=1)


@pytest.mark.parametrize(
    "scores",
    [
        pd.Series([1.0, 2.0, 0.0]).sort_values(ascending=False),
        pd.Series({"sz000002": 5, "000001": 1}),
        np.ma.array([9, 2, 1], mask=[True, False, False]),
        [False, True, False],
    ],
)
def test_scores_in_other_containers(scores):
    market = market_of({A: [10, 10], B: [10, 10], C: [10, 10]})
    assert (
        qb.backtest(market, scoring(lambda past: scores), start="2024-03-05", seeds=1).holdings().iat[0, 0]
        == B
    )


def test_scores_whose_labels_match_nothing_are_refused():
    with pytest.raises(StrategyError, match="labelled by code"):
        qb.backtest(market_of({A: [10] * 3}), scoring(lambda past: pd.Series({"Ping An": 1.0})))


def test_a_parameter_changed_on_one_of_ours_is_in_its_name():
    greedy = qb.EpsilonGreedy(epsilon=0.1)
    greedy.epsilon = 1
    assert qb.backtest(small(), greedy, seeds=1).strategies == ["epsilon-greedy:epsilon=1"]


def test_a_strategy_file_imports_the_module_beside_it(tmp_path, monkeypatch):
    monkeypatch.setattr("sys.path", list(sys.path))
    (tmp_path / "beside_it.py").write_text("SIGN = -1")
    (tmp_path / "mine.py").write_text(
        "import dataclasses, beside_it, quantbandit as qb\n"
        "@dataclasses.dataclass(frozen=True)\n"
        "class Cheapest(qb.Strategy):\n"
        "    def score(self, n, rng): return beside_it.SIGN * self.past.close[-1]\n"
    )
    market = market_of({A: [10] * 3, B: [5] * 3})
    assert qb.backtest(market, tmp_path / "mine.py", seeds=2).holdings().iat[-1, 0] == B


@pytest.mark.parametrize("start", [np.int64(20240306), 20240306.0, "2024/3/6", "2024-03-06T23:00-05:00"])
def test_a_start_in_any_usual_form(start):
    result = qb.backtest(market_of({A: [10] * 5}), "random", start=start, seeds=1)
    assert result.returns().index[0] == pd.Timestamp("2024-03-06")


@pytest.mark.parametrize("end", ["2024", "2024-03", 202403, "2024-02-30", "9999-01-01"])
def test_an_end_that_is_not_a_whole_date(end):
    with pytest.raises(qb.QuantbanditError, match="not a date"):
        qb.backtest(market_of({A: [10] * 5}), "random", end=end)
