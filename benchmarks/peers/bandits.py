"""Seconds a round on 100 heavy-tailed arms: bandits.py quantbandit|smpybandits|river"""

import json
import sys
import time
from collections.abc import Callable
from typing import Any

import numpy as np

ARMS, ROUNDS, SEEDS = 100, 10_000, 20


def quantbandit() -> dict[str, float]:
    """All that `simulate` does is timed: the warm-up, the draws and the summary."""
    import quantbandit as qb

    rng = np.random.default_rng(2027)
    laws = [qb.Stable(1.3, rng.uniform(-0.9, 0.9), 500, rng.uniform(0, 2000)) for _ in range(ARMS)]

    def seconds(name: str) -> float:
        began = time.perf_counter()
        qb.simulate(laws, name, rounds=ROUNDS, seeds=SEEDS, workers=1).summary()
        return (time.perf_counter() - began) / (ROUNDS * SEEDS)

    names = ["epsilon-greedy", "ucb1", "gaussian-ts", "asymmetric-ts", "adaptive"]
    return {name: min(seconds(name) for _ in range(4)) for name in names}


def smpybandits() -> dict[str, float]:
    from SMPyBandits import Policies
    from SMPyBandits.Policies.Posterior import Gauss

    def started(policy: Any) -> tuple[Any, Any]:
        policy.startGame()
        return policy.choice, policy.getReward

    return {
        "epsilon-greedy": _peer(lambda: started(Policies.EpsilonGreedy(ARMS, epsilon=0.1))),
        "ucb1": _peer(lambda: started(Policies.UCB(ARMS))),
        "gaussian-ts": _peer(lambda: started(Policies.Thompson(ARMS, posterior=Gauss))),
    }


def river() -> dict[str, float]:
    from river import bandit, proba

    arms = list(range(ARMS))

    def started(policy: Any) -> tuple[Any, Any]:
        return lambda: policy.pull(arms), policy.update

    return {
        "epsilon-greedy": _peer(lambda: started(bandit.EpsilonGreedy(epsilon=0.1, seed=0))),
        "ucb1": _peer(lambda: started(bandit.UCB(delta=1, seed=0))),
        "gaussian-ts": _peer(lambda: started(bandit.ThompsonSampling(proba.Gaussian(), burn_in=2, seed=0))),
    }


def _peer(start: Callable[[], tuple[Any, Any]]) -> float:
    """A peer's rewards are drawn beforehand, and not timed."""
    rng = np.random.default_rng(2027)
    means, noise = rng.random(ARMS).tolist(), (0.25 * rng.standard_t(1.3, ROUNDS)).tolist()
    times = []
    for _ in range(3):
        choose, update = start()
        began = time.perf_counter()
        for shock in noise:
            arm = choose()
            update(arm, means[arm] + shock)
        times.append((time.perf_counter() - began) / ROUNDS)
    return min(times)


if __name__ == "__main__":
    print("\n" + json.dumps(globals()[sys.argv[1]]()))
