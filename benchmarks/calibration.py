"""Simulation-based calibration of `asymmetric-ts`: python -m benchmarks.calibration

Each arm's law is drawn from the prior and pays rewards one at a time. If the posterior is right, the true
value's rank in it is uniform. The prior on the mean is flat, for which any true mean will do.
The exit status is 1 if a test of uniformity fails.
"""

import sys
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from scipy import stats

from quantbandit.stable import Stable
from quantbandit.strategies.asymmetric_ts import AsymmetricTS
from quantbandit.strategies.posterior import Posterior, Prior, cloud

QUANTITIES = ("mean", "scale", "alpha", "beta")
PRIORS: dict[str, dict[str, Any]] = {
    "vague": {},
    "as after a warm-up": {"centre": (0.0, -1.0, 1.0), "spread": (0.2, 0.25, 0.45)},
}
ARMS, COUNTS, LEVEL = 2000, (1, 2, 4, 8, 30, 100, 1000), 0.01


def ranks(prior: Prior, counts: Sequence[int], seed: int = 0) -> Iterator[np.ndarray]:
    """After each count of rewards, the posterior probability below the truth: arms x `QUANTITIES`."""
    rng, arms = np.random.default_rng(seed), len(prior.centre)
    coordinates = prior.centre + prior.spread * rng.standard_t(4, (arms, 3))
    means = rng.normal(0, 100, arms)
    laws = map(Stable.from_s1, *prior.parameters(coordinates), means)
    rewards = np.column_stack([law.rvs(max(counts), rng) for law in laws])
    strategy = AsymmetricTS()
    strategy.start(np.empty((0, arms)))
    strategy.posterior = posterior = Posterior(strategy.family(), prior)
    for count, row in enumerate(rewards.tolist(), 1):
        for arm, reward in enumerate(row):
            strategy.update(arm, reward)
        strategy.score(arms, rng)
        if count in counts:
            drawn, weights = np.swapaxes([posterior.particles(arm) for arm in range(arms)], 0, 1)
            shapes = posterior.clouds[:, : cloud.LOCATION].reshape(arms, 3, -1) < coordinates[..., None]
            below = np.hstack([(drawn < means[:, None])[:, None], shapes])
            yield np.sum(weights[:, None] * below, axis=2)


def main() -> int:
    least = 1.0
    print(f"{'prior':<20}{'rewards':>8}{'90% covers':>12}  Kolmogorov-Smirnov p of {', '.join(QUANTITIES)}")
    for seed, (name, given) in enumerate(PRIORS.items()):
        for count, found in zip(COUNTS, ranks(Prior(ARMS, 1.0, **given), COUNTS, seed), strict=True):
            chances = stats.kstest(found, "uniform", axis=0).pvalue
            least = min(least, chances.min())
            covered = np.mean(np.abs(found[:, 0] - 0.5) < 0.45)
            print(f"{name:<20}{count:>8}{covered:>12.1%}  {'  '.join(f'{p:.3f}' for p in chances)}")
    corrected = min(least * len(PRIORS) * len(COUNTS) * len(QUANTITIES), 1.0)
    print(f"{ARMS} laws a row. The least p times the number of tests is {corrected:.3f}.")
    return int(corrected < LEVEL)


if __name__ == "__main__":
    sys.exit(main())
