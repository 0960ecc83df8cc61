"""How often a fit's 95% intervals hold the truth: python -m benchmarks.stable_coverage [SAMPLES] [SEED]"""

from __future__ import annotations

import sys
from dataclasses import astuple
from itertools import product

import numpy as np

from quantbandit.stable import Stable, fit_stable

SIZE = 1000
LAWS = [Stable(alpha, beta) for alpha, beta in product((1.1, 1.3, 1.5, 1.7, 1.9), (0, 0.5, -0.9))]


def coverage(law: Stable, samples: int, rng: np.random.Generator) -> np.ndarray:
    """For each parameter, the coverage of `intervals()`; then that of the estimate ± 1.96 standard errors."""
    truth, held = np.array(astuple(law)), np.zeros((2, 4))
    for _ in range(samples):
        fit = fit_stable(law.rvs(SIZE, rng))
        low, high = np.transpose(list(fit.intervals().values()))
        held[0] += (low <= truth) & (truth <= high)
        held[1] += np.abs(astuple(fit.law) - truth) <= 1.96 * np.array(list(fit.standard_errors.values()))
    return held / samples


def main(samples: int = 2000, seed: int = 0) -> int:
    rng, inside = np.random.default_rng(seed), True
    print("alpha  beta | intervals(): alpha, beta, scale, loc | ± 1.96 errors")
    for law in LAWS:
        shares = coverage(law, samples, rng)
        cells = " | ".join(" ".join(f"{share:.1%}" for share in row) for row in shares)
        print(f"{law.alpha:5} {law.beta:5} | {cells}", flush=True)
        inside &= bool(((shares[0] >= 0.92) & (shares[0] <= 0.98)).all())
    return int(not inside)


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
