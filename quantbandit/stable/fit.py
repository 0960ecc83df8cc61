"""`fit_stable` and its result."""

from __future__ import annotations

import math
from dataclasses import astuple, dataclass
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from quantbandit.errors import QuantbanditError, unknown
from quantbandit.stable import characteristic
from quantbandit.stable.law import Stable, as_floats
from quantbandit.stable.likelihood import HIGH, LOW, Likelihood
from quantbandit.stable.shape import MAX_ALPHA, MIN_ALPHA, NAMES, checked

if TYPE_CHECKING:
    import pandas as pd

METHODS = ("mle", "characteristic")
MIN_VALUES = 10


@dataclass(frozen=True)
class StableFit:
    """A fitted law."""

    law: Stable
    loglik: float
    standard_errors: dict[str, float]
    converged: bool
    at_bound: tuple[str, ...]
    fixed: tuple[str, ...]
    method: str
    n: int

    @property
    def aic(self) -> float:
        """Akaike's criterion, counting the parameters that were not fixed. Lower is better."""
        return 2 * (len(NAMES) - len(self.fixed)) - 2 * self.loglik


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
    found = np.array(characteristic.estimate(values, **fixed))
    if method == "mle":
        found, errors, converged = _maximum_likelihood(values, found, fixed)
    else:
        errors, converged = characteristic.standard_errors(values, **fixed), True
    bound = [NAMES[i] for i in (0, 1) if NAMES[i] not in fixed and found[i] in (LOW[i], HIGH[i])]
    if found[0] == MAX_ALPHA and beta is None:
        found[1], errors[1], bound = 0.0, math.nan, [name for name in bound if name != "beta"]
    law = Stable(**dict(zip(NAMES, found.tolist(), strict=True)) | fixed)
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
        n=len(values),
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
    return values


def _refuse_ties(values: np.ndarray, fixed: dict[str, float]) -> None:
    """If over α/(1 + α) of the values are equal, the likelihood grows without end as the scale shrinks to 0."""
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


def _maximum_likelihood(
    values: np.ndarray, guess: np.ndarray, fixed: dict[str, float]
) -> tuple[np.ndarray, np.ndarray, bool]:
    """The parameters, their standard errors from the observed information, and whether the search converged."""
    centre, spread = characteristic.centre_and_spread(values)
    start = np.array([guess[0], guess[1], math.log(guess[2] / spread), (guess[3] - centre) / spread])
    free = np.array([name not in fixed for name in NAMES])
    point, converged = Likelihood((values - centre) / spread, np.where(free, np.nan, start)).maximum(start)
    if point is None:
        raise QuantbanditError("No stable law with these fixed parameters gives every value a density.")
    alpha, beta, log_scale, loc = point.theta
    scale = spread * math.exp(log_scale)
    free[1] &= alpha < MAX_ALPHA
    errors = _standard_errors(-point.hessian, free, (point.theta > LOW) & (point.theta < HIGH))
    return np.array([alpha, beta, scale, centre + spread * loc]), errors * [1, 1, scale, spread], converged


def _standard_errors(information: np.ndarray, free: np.ndarray, interior: np.ndarray) -> np.ndarray:
    """From the information on all free parameters or, if it is not positive, on those off their bounds."""
    errors = np.full(len(free), math.nan)
    for chosen in free, free & interior:
        block = information[np.ix_(chosen, chosen)]
        if (np.linalg.eigvalsh(block) > 0).all():
            errors[chosen] = np.sqrt(np.linalg.inv(block).diagonal())
            break
    return errors
