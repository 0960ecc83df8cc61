"""A stable law for every stock of a market, and how it compares with other laws."""

from __future__ import annotations

import math
from typing import Any

import numpy as np
import pandas as pd

from quantbandit._progress import report_progress
from quantbandit.data.market import Day, Market
from quantbandit.errors import QuantbanditError
from quantbandit.stable import fit_stable
from quantbandit.stable.rivals import fit_student, normal_loglik
from quantbandit.stable.shape import NAMES

LAWS = ("stable", "symmetric", "normal", "student")
_RISK_LEVEL = 0.01
_FIGURES = [
    *(column for name in NAMES for column in (name, f"{name}_se")),
    *("mean", "sample_mean", "skew_lr", "skew_p", "ks", "value_at_risk", "sample_value_at_risk", "loglik"),
    *(f"aic_{law}" for law in LAWS),
    "student_df",
]
_UNFITTED = dict.fromkeys(_FIGURES, math.nan) | {"best": "", "converged": False, "at_bound": "", "reason": ""}


def log_returns(market: Market, start: Day | None = None, end: Day | None = None) -> pd.DataFrame:
    """The log returns that the fits use: the market's window or, with no start, from its first day."""
    return market.rewards.iloc[market.window(start or market.about.start or market.days[0], end)]


def fit_returns(market: Market, start: Day | None = None, end: Day | None = None) -> pd.DataFrame:
    """Fit a stable law to each stock's daily log returns. A row a stock, indexed by code.

    `alpha`, `beta`, `scale` and `loc` are in S0, each with an `_se`. `mean` is the law's. `skew_lr` and
    `skew_p` are the likelihood-ratio test of β = 0, `ks` the Kolmogorov–Smirnov distance, and `value_at_risk`
    the 1% quantile, negative for a loss. `best` is the law of lowest AIC. A stock that cannot be fitted has
    a `reason`. `attrs` holds the market's label and the first and last day.
    """
    if not isinstance(market, Market):
        raise QuantbanditError(
            f"fit_returns takes a Market, from load or read_prices, not a {type(market).__name__}. "
            "For one sample, use fit_stable."
        )
    returns = log_returns(market, start, end)
    rows = []
    for name, column in zip(market.stocks["name"], returns.to_numpy().T, strict=True):
        values = np.sort(column[~np.isnan(column)])
        try:
            found = _fit(values)
        except QuantbanditError as error:
            found = {"reason": str(error)}
        rows.append({"name": name, "days": len(values)} | _UNFITTED | found)
        report_progress("Fitting", len(rows), len(market.codes))
    table = pd.DataFrame(rows, index=market.codes)
    first, last = returns.index[[0, -1]].strftime("%Y-%m-%d")
    table.attrs = {"market": market.about.label, "start": first, "end": last}
    return table


def _fit(values: np.ndarray) -> dict[str, Any]:
    fit, symmetric = fit_stable(values), fit_stable(values, beta=0)
    student_df, student_loglik = fit_student(values)
    aic = (fit.aic, symmetric.aic, 4 - 2 * normal_loglik(values), 6 - 2 * student_loglik)
    ratio = max(2 * (fit.loglik - symmetric.loglik), 0.0)
    ahead = fit.law.cdf(values) - np.arange(len(values)) / len(values)
    return {
        **{name: getattr(fit.law, name) for name in NAMES},
        **{f"{name}_se": error for name, error in fit.standard_errors.items()},
        "mean": fit.law.mean(),
        "sample_mean": values.mean(),
        "skew_lr": ratio,
        "skew_p": math.erfc(math.sqrt(ratio / 2)),
        "ks": max(ahead.max(), 1 / len(values) - ahead.min()),
        "value_at_risk": fit.law.ppf(_RISK_LEVEL),
        "sample_value_at_risk": np.quantile(values, _RISK_LEVEL),
        "loglik": fit.loglik,
        **{f"aic_{law}": value for law, value in zip(LAWS, aic, strict=True)},
        "student_df": student_df,
        "best": LAWS[np.nanargmin(aic)],
        "converged": fit.converged and symmetric.converged,
        "at_bound": ", ".join(fit.at_bound),
    }


def findings(fits: pd.DataFrame) -> list[str]:
    """What a table of `fit_returns` shows, in a few sentences."""
    fitted = fits[fits["reason"] == ""]
    count = f"Fitted {len(fitted)} of {len(fits)} stocks."
    if fitted.empty:
        return [count]
    wins = ", ".join(f"{law} {number}" for law, number in fitted["best"].value_counts().items())
    beaten = {law: (fitted["aic_stable"] < fitted[f"aic_{law}"]).sum() for law in ("normal", "student")}
    return [
        f"{count} Medians: alpha {fitted['alpha'].median():.2f}, beta {fitted['beta'].median():z.2f}, "
        f"scale {fitted['scale'].median():.2%}.",
        f"Lowest AIC: {wins}. The stable law beats the normal on {beaten['normal']} "
        f"and Student-t on {beaten['student']}.",
        f"Skew is significant at 5% on {(fitted['skew_p'] < 0.05).sum()}; "
        f"chance alone would give about {0.05 * len(fitted):.1f}.",
    ]
