"""All that is known about luck over histories, as one table."""

import numpy as np
import pandas as pd

from quantbandit.analysis import metrics
from quantbandit.analysis.bootstrap import BLOCK, DRAWS, ENDS, MIN_DAYS, SEED, day_counts
from quantbandit.analysis.deflated import daily_sharpe, deflated_sharpe
from quantbandit.analysis.luck import Verdict
from quantbandit.analysis.regret import returns_of
from quantbandit.engine import Run
from quantbandit.strategies import BENCHMARK

CONFIDENCE = 0.9  # of the model confidence set


def significance(verdict: Verdict, summary: pd.DataFrame) -> pd.DataFrame:
    """A row for each strategy and for equal weight. `Result.significance` explains the columns."""
    run, cases = verdict.run, verdict.evidence
    series = np.column_stack([case.over_equal_weight.series for case in cases.values()])
    ratios = daily_sharpe(series)
    ratios = ratios[~np.isnan(ratios)]
    variance = float(ratios.var(ddof=1)) if len(ratios) > 1 else 0.0

    rows = {}
    for (name, case), rank in zip(cases.items(), confidence_set(series), strict=True):
        row: dict[str, float] = {"skilled": case.skilled}
        for prefix, edge in {"": case.over_equal_weight, "twin_": case.over_twin}.items():
            row |= dict(zip(_with_ends(f"{prefix}excess"), case.yearly(edge), strict=True))
            row[f"{prefix}p_value"] = edge.p_value(verdict.tried)
        deflated = deflated_sharpe(case.over_equal_weight.series, variance, verdict.tried)
        rows[name] = row | {
            "detectable_edge": case.detectable,
            "beta": case.beta,
            "deflated_sharpe": deflated if case.over_equal_weight.testable else np.nan,
            "confidence_set_p_value": rank,
            "in_confidence_set": not rank < 1 - CONFIDENCE,
        }
    rows[BENCHMARK] = {}
    for name, row in rows.items():
        for figure, ends in intervals(run, name).items():
            row |= dict(zip(_with_ends(figure), [summary.at[name, figure], *ends], strict=True))
    table = pd.DataFrame(list(rows.values()), pd.Index(list(rows), name="strategy"))
    return table.astype({"skilled": "boolean", "in_confidence_set": "boolean"})


def confidence_set(returns: np.ndarray) -> np.ndarray:
    """For each column of daily returns, the p-value of its being the best (Hansen, Lunde and Nason)."""
    from arch.bootstrap import MCS

    if len(returns) < MIN_DAYS:
        return np.full(returns.shape[1], np.nan)
    # The test divides by the spread of each difference, so strategies that are the same enter once.
    first = [metrics.is_flat(returns - column[:, None]).argmax() for column in returns.T]
    distinct, which = np.unique(first, return_inverse=True)
    if len(distinct) == 1:
        return np.ones(len(which))
    test = MCS(-returns[:, distinct], 1 - CONFIDENCE, DRAWS, BLOCK, seed=SEED)
    test.compute()
    return test.pvalues["Pvalue"].sort_index().to_numpy()[which]


def intervals(run: Run, name: str) -> dict[str, np.ndarray]:
    """90% intervals over histories of the median over seeds. All seeds live through the same days."""
    returns, year = returns_of(run, name), run.board.market.days_per_year
    days = len(returns)
    if days < MIN_DAYS:
        return dict.fromkeys(["annual_return", "sharpe"], np.full(2, np.nan))

    def resampled_mean(values: np.ndarray) -> np.ndarray:
        return (day_counts(days) @ values.astype(np.float32)) / days

    annual = np.expm1(year * resampled_mean(np.log(np.maximum(1 + returns, 1e-300))).astype(float))
    varied = returns[:, ~metrics.is_flat(returns)]
    mean = varied.mean(axis=0)
    shift, square = resampled_mean(varied - mean), resampled_mean((varied - mean) ** 2)
    deviation = np.sqrt(np.maximum(square - shift**2, 1e-30) * days / (days - 1))
    ratio = (mean + shift - metrics.daily_rate(run.board.settings.risk_free, year)) / deviation
    return {
        "annual_return": _ends_of_median(annual),
        "sharpe": np.sqrt(year) * _ends_of_median(ratio),
    }


def _ends_of_median(draws: np.ndarray) -> np.ndarray:
    if not draws.size:
        return np.full(2, np.nan)
    return np.quantile(metrics.quantiles(draws, [0.5]).astype(float), ENDS)


def _with_ends(figure: str) -> list[str]:
    return [figure, f"{figure}_low", f"{figure}_high"]
