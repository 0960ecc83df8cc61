"""`fit_stable` and its result."""

from __future__ import annotations

import math
from collections.abc import Collection
from dataclasses import astuple, dataclass, field
from statistics import NormalDist
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from quantbandit._checks import between
from quantbandit.errors import QuantbanditError, unknown
from quantbandit.stable import characteristic
from quantbandit.stable.law import Stable, as_floats
from quantbandit.stable.likelihood import HIGH, LOW, Likelihood
from quantbandit.stable.shape import MAX_ALPHA, MIN_ALPHA, NAMES, checked

if TYPE_CHECKING:
    import pandas as pd

METHODS = ("mle", "characteristic")
MIN_VALUES = 10


@dataclass(frozen=True, repr=False)
class StableFit:
    """A fitted `law`, and how far to trust it.

    `standard_errors` has each parameter by name: 0 if it was `fixed`, and NaN if the sample gives none, as
    for β at α = 2. `at_bound` names those on a limit of their range, where an error is only a guide.
    """

    law: Stable
    loglik: float
    standard_errors: dict[str, float]
    converged: bool
    at_bound: tuple[str, ...]
    fixed: tuple[str, ...]
    method: str
    _values: np.ndarray = field(compare=False)

    @property
    def n_observations(self) -> int:
        """The size of the sample."""
        return len(self._values)

    @property
    def aic(self) -> float:
        """Akaike's criterion, counting the parameters that were not fixed. Lower is better."""
        return 2 * (len(NAMES) - len(self.fixed)) - 2 * self.loglik

    def intervals(self, level: float = 0.95) -> dict[str, tuple[float, float]]:
        """Each parameter's confidence interval.

        Maximum likelihood gives profile-likelihood intervals, which stay honest near α = 2 and β = ±1.
        The other method gives the estimate ± so many standard errors, or the whole range if it has none.
        """
        level = between("level", level, 0, 1, strict=True)
        scores = NormalDist().inv_cdf((1 + level) / 2) * np.array([-1, 1])
        found, free = astuple(self.law), _free(self.fixed)
        errors = np.nan_to_num(list(self.standard_errors.values()), nan=np.inf)
        limits = (found + np.outer(scores, errors)).clip([MIN_ALPHA, -1, 0, -np.inf], HIGH[[0, 1, 3, 3]]).T
        if self.method == "mle":
            likelihood = Likelihood(self._values)
            if best := likelihood.maximum(likelihood.theta(found), free)[0]:
                for index in np.flatnonzero(free).tolist():
                    limits[index] = [likelihood.limit(best, free, index, score) for score in scores]
        return {name: (low, high) for name, (low, high) in zip(NAMES, limits.tolist(), strict=True)}

    def summary(self, level: float = 0.95) -> pd.DataFrame:
        """A row a parameter: estimate, standard error, interval, and whether it is fixed or on a bound."""
        import pandas as pd

        table = pd.DataFrame(self.intervals(level), index=["low", "high"]).T.rename_axis("parameter")
        table.insert(0, "estimate", astuple(self.law))
        table.insert(1, "standard_error", list(self.standard_errors.values()))
        return table.assign(fixed=table.index.isin(self.fixed), at_bound=table.index.isin(self.at_bound))

    def __repr__(self) -> str:
        parts = []
        for name, value in zip(NAMES, astuple(self.law), strict=True):
            note = "fixed" if name in self.fixed else "on its bound" if name in self.at_bound else ""
            parts.append(
                f"{name} {value:.4g} " + (f"({note})" if note else f"± {self.standard_errors[name]:.2g}")
            )
        state = "converged" if self.converged else "NOT converged"
        return (
            f"<StableFit of {self.n_observations} values by {self.method}: {', '.join(parts)}; "
            f"loglik {self.loglik:.2f}; {state}>"
        )


def fit_stable(
    x: ArrayLike,
    method: str = "mle",
    *,
    alpha: float | None = None,
    beta: float | None = None,
    scale: float | None = None,
    loc: float | None = None,
) -> StableFit:
    """Fit a stable law in S0 to a sample, holding any parameter that is given, such as `beta=0`.

    `method` is "mle", for maximum likelihood, or "characteristic", for regressions on the empirical
    characteristic function, which take no search and have wider errors.
    """
    if method not in METHODS:
        raise unknown("method", str(method), METHODS)
    given = zip(NAMES, (alpha, beta, scale, loc), strict=True)
    fixed = {name: checked(name, value) for name, value in given if value is not None}
    values = sample(x)
    _refuse_ties(values, fixed)
    found = list(characteristic.estimate(values, **fixed))
    if method == "mle":
        likelihood, free = Likelihood(values), _free(fixed)
        point, converged = likelihood.highest(likelihood.theta(found), free)
        if point is None:
            raise QuantbanditError(f"Found no stable law with {fixed} that gives every value a density.")
        found, errors = likelihood.parameters(point.theta), likelihood.standard_errors(point, free)
    else:
        errors, converged = characteristic.standard_errors(values, **fixed), True
    bound = [NAMES[i] for i in (0, 1) if NAMES[i] not in fixed and found[i] in (LOW[i], HIGH[i])]
    if found[0] == MAX_ALPHA and beta is None:
        found[1], errors[1], bound = 0.0, math.nan, [name for name in bound if name != "beta"]
    law = Stable(**dict(zip(NAMES, found, strict=True)) | fixed)
    return StableFit(
        law=law,
        loglik=float(law.logpdf(values).sum()),
        standard_errors={
            name: 0.0 if name in fixed else error or math.nan
            for name, error in zip(NAMES, errors.tolist(), strict=True)
        },
        converged=converged,
        at_bound=tuple(bound),
        fixed=tuple(fixed),
        method=method,
        _values=values,
    )


def sample(x: ArrayLike) -> np.ndarray:
    """One sample, sorted; or an error that says why no law can be fitted to it."""
    values = as_floats(x)
    if values.size != max(values.shape, default=1):
        raise QuantbanditError(f"A fit takes one sample, not an array of shape {values.shape}.")
    if values.size < MIN_VALUES:
        raise QuantbanditError(f"A fit needs at least {MIN_VALUES} values, not {values.size}.")
    if faulty := np.count_nonzero(~np.isfinite(values)):
        raise QuantbanditError(
            f"A fit needs finite values, but {faulty} of {values.size} are NaN or infinite. Drop them first."
        )
    values = np.sort(values, axis=None)
    if values[0] == values[-1]:
        raise QuantbanditError(f"A law cannot be fitted to constant values: all are {values[0]:g}.")
    if math.isinf((float(values[-1]) - float(values[0])) / characteristic.centre_and_spread(values)[1]):
        raise QuantbanditError(f"The values, from {values[0]:g} to {values[-1]:g}, span too much for floats.")
    return values


def _free(fixed: Collection[str]) -> np.ndarray:
    return np.array([name not in fixed for name in NAMES])


def _refuse_ties(values: np.ndarray, fixed: dict[str, float]) -> None:
    """If over α/(1 + α) of the values are equal, the likelihood has no maximum but at scale 0."""
    alpha = fixed.get("alpha", MIN_ALPHA)
    if "scale" in fixed or alpha == MAX_ALPHA:
        return
    run = math.ceil(len(values) * alpha / (1 + alpha) - 1e-9) - 1
    tied = values[run:][values[run:] == values[: len(values) - run]]
    for value in tied[tied == fixed.get("loc", tied)][:1]:
        raise QuantbanditError(
            f"{np.count_nonzero(values == value)} of the {len(values)} values are {value:g}. "
            "They are too nearly constant for a stable law: its scale would shrink to 0."
        )
