"""Section 4.2: one Shenzhen stock a day."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from quantbandit._checks import whole
from quantbandit.api import backtest
from quantbandit.data import Market, load
from quantbandit.experiments.paper.reproduction import (
    FAILS,
    HOLDS,
    PAPERS,
    Claim,
    Reproduction,
    beats,
    lineup,
    panels,
)
from quantbandit.report import style
from quantbandit.report.fits import plot_histogram, plot_tails
from quantbandit.report.table import figure
from quantbandit.result import Result
from quantbandit.returns import fit_returns, log_returns
from quantbandit.strategies import BENCHMARK, StrategyLike

TABLE_1 = pd.DataFrame(
    [[0.0336, 0.092, -0.0348], [0.0647, 0.083, -0.0635], [0.0776, 0.178, -0.0339], [0.0968, 0.235, -0.035]],
    index=PAPERS,
    columns=["annual_return", "sharpe", "max_drawdown"],
)
_FIGURES = {
    "annual_return": ("Annual return", "+.2%"),
    "sharpe": ("Sharpe", ".3f"),
    "max_drawdown": ("Max drawdown", ".2%"),
    "regret": ("Regret", ".2f"),
}
_SETTINGS: dict[str, dict[str, Any]] = {
    "paper rules": {"rules": "paper"},
    "paper rules, no warm-up": {"rules": "paper", "warmup": 0},
    "szse rules": {"rules": "szse"},
}
_NOTES = [
    "Reach is the share of seeds that do at least as well as the published figure.",
    "A gap is between means over seeds, ± its standard error.",
    "All seeds share one history, so a gap that holds here may not hold in other years.",
]


def reproduce_stocks(
    market: Market | None = None,
    *,
    runs: int = 100,
    seed: int = 0,
    more: Iterable[StrategyLike] = (),
    workers: int | None = None,
) -> Reproduction:
    """Figures 2 and 3 and Table 1, over `runs` seeds on `market` or `sz100`. `more` adds strategies."""
    runs, strategies = whole("runs", runs, 2), list(lineup(["random"], more).values())
    market = load("sz100") if market is None else market
    results = {
        setting: backtest(market, strategies, seeds=runs, seed=seed, workers=workers, **options)
        for setting, options in _SETTINGS.items()
    }
    seeds = {setting: _by_seed(result) for setting, result in results.items()}
    claims = [claim for setting, figures in seeds.items() for claim in _trading_claims(setting, figures)]
    first, last = results["paper rules"].run.board.days[[0, -1]]
    about = f"{market.about.label}: {len(market.codes)} stocks, {first:%Y-%m-%d} to {last:%Y-%m-%d}"

    returns = log_returns(market, first, last).stack().dropna()
    fits, (histogram, tails) = panels(f"Figure 2. {about}", ["", ""])
    plot_histogram(returns, histogram, title="All stocks' returns", xlabel="Daily log return")
    plot_tails(returns, tails, title="Their tails")
    regrets, row = panels(f"Figure 3. {about}, {runs:,} seeds", results)
    for ax, (setting, result) in zip(row, results.items(), strict=True):
        result.plot.regret(ax).set_title(setting, loc="left", fontsize=style.FONT_SIZE + 1)
    limits = np.array([ax.get_ylim() for ax in row])
    for ax in row:
        ax.set_ylim(limits.min(), limits.max())
    return Reproduction(
        f"{about}, {runs:,} seeds",
        *_tables(seeds),
        [*claims, *_fit_claims(fit_returns(market, first, last))],
        {"figure-2": fits, "figure-3": regrets},
        [*_NOTES, *market.about.notes],
    )


def _by_seed(result: Result) -> dict[str, pd.DataFrame]:
    return {name: result.by_seed(name) for name in [*result.strategies, BENCHMARK]}


def _tables(seeds: dict[str, dict[str, pd.DataFrame]]) -> tuple[pd.DataFrame, pd.DataFrame]:
    rows, texts = {}, {}
    for setting, strategies in seeds.items():
        for column, (title, form) in _FIGURES.items():
            for name, figures in strategies.items():
                published = TABLE_1[column].get(name, np.nan) if column in TABLE_1 else np.nan
                median, low, high = figures[column].quantile([0.5, 0.05, 0.95])
                reach = np.nan if np.isnan(published) else (figures[column] >= published).mean()
                rows[setting, column, name] = [published, median, low, high, reach]
                texts[setting, title, name] = [
                    "" if np.isnan(published) else figure(published, form),
                    figure(median, form),
                    f"{figure(low, form)} to {figure(high, form)}" if low < high else "",
                    "" if np.isnan(reach) else f"{reach:.0%}",
                ]
    table = pd.DataFrame(rows, ["published", "median", "p05", "p95", "reach"]).T
    shown = pd.DataFrame(texts, ["Published", "Our median", "5% to 95% of seeds", "Reach"]).T
    return table.rename_axis(["setting", "figure", "strategy"]), shown


def _trading_claims(setting: str, seeds: dict[str, pd.DataFrame]) -> list[Claim]:
    def highest(column: str, form: str) -> tuple[str, str]:
        return beats({name: seeds[name][column] for name in PAPERS}, ["asymmetric-ts"], PAPERS, form)

    ours, aimless = (seeds[name]["regret"].median() for name in ("asymmetric-ts", "random"))
    reached = pd.concat([seeds[name]["max_drawdown"] >= TABLE_1.at[name, "max_drawdown"] for name in PAPERS])
    mildest = max(seeds[name]["max_drawdown"].max() for name in PAPERS)
    return [
        Claim(setting, "asymmetric-ts has the highest return of the four.", *highest("annual_return", ".1%")),
        Claim(setting, "It has the highest Sharpe ratio.", *highest("sharpe", ".2f")),
        Claim(
            setting,
            "Its regret is close to 0, which we take as under a tenth of random's.",
            HOLDS if ours < aimless / 10 else FAILS,
            f"Its median regret is {ours:.2f}, and random's is {aimless:.2f}.",
        ),
        Claim(
            setting,
            "The four's drawdowns are 3% to 6%, in at least one run in twenty.",
            HOLDS if reached.mean() >= 0.05 else FAILS,
            f"{reached.sum()} of {len(reached):,} runs reach theirs. The mildest is {mildest:.1%}.",
        ),
    ]


def _fit_claims(fits: pd.DataFrame) -> list[Claim]:
    fits = fits[fits["reason"] == ""]
    tests = {
        "A stable law fits returns better than a normal one.": (
            fits["aic_stable"] < fits["aic_normal"],
            "It has the lower AIC",
        ),
        "The asymmetric law fits better than the symmetric one.": (
            fits["skew_p"] < 0.05,
            "Skew is significant at 5%",
        ),
        "The stable law fits almost perfectly.": (
            fits["aic_stable"] < fits["aic_student"],
            "Its AIC is below Student-t's",
        ),
    }
    return [
        Claim(
            "Fits to each stock",
            claim,
            HOLDS if passed.mean() > 0.5 else FAILS,
            f"{evidence} on {passed.sum()} of {len(passed)} stocks.",
        )
        for claim, (passed, evidence) in tests.items()
    ]
