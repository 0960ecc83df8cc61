"""Time one library's stable law on the samples in a file: python stable.py LIBRARY SAMPLES.npz

Prints CPU seconds by kind of work, as JSON. Each time is the least of a few runs, after one to warm up.
"""

import json
import sys
import time
from functools import partial
from itertools import count

import numpy as np

ALPHA, BETA = 1.5, 0.3


def quantbandit():
    from quantbandit.stable import Stable, fit_stable
    from quantbandit.stable.interpolant import interpolant

    def afresh(function):
        """Forget every table first, so that building it is timed too."""
        return lambda *arguments: (interpolant.cache_clear(), function(*arguments))

    rng = np.random.default_rng(0)
    return {
        "logpdf": afresh(lambda x, alpha: Stable(alpha, BETA).logpdf(x)),
        "again": Stable(ALPHA, BETA).logpdf,
        "cdf": afresh(Stable(ALPHA, BETA).cdf),
        "rvs": partial(Stable(ALPHA, BETA).rvs, random_state=rng),
        "fit": afresh(fit_stable),
    }


def scipy():
    from scipy.stats import levy_stable

    levy_stable.parameterization = "S0"
    return {"logpdf": lambda x, alpha: levy_stable.logpdf(x, alpha, BETA), "slow": True}


def levy_stable():
    import levy

    return {
        "logpdf": lambda x, alpha: levy.logpdf(x, alpha=alpha, beta=BETA),
        "again": partial(levy.logpdf, alpha=ALPHA, beta=BETA),
        "cdf": partial(levy.cdf, alpha=ALPHA, beta=BETA),
        "rvs": lambda size: levy.rvs(alpha=ALPHA, beta=BETA, size=size),
        "fit": levy.fit,
    }


def levy_stable_jax():
    import jax
    import levy_stable_jax as peer
    from scipy.optimize import minimize

    jax.config.update("jax_enable_x64", True)
    logpdf = jax.jit(peer.logpdf)
    loss = jax.jit(jax.value_and_grad(lambda theta, x: -peer.logpdf(x, *theta).sum()))
    key = jax.random.PRNGKey(0)

    def fit(x):
        """L-BFGS-B on the library's gradient, which is far quicker than its own fit."""
        lower, median, upper = np.quantile(x, [0.25, 0.5, 0.75])
        return minimize(
            lambda theta: tuple(map(np.asarray, loss(theta, x))),
            [1.5, 0.0, median, (upper - lower) / 2],
            jac=True,
            method="L-BFGS-B",
            bounds=[(1.01, 2), (-1, 1), (None, None), (1e-6, None)],
        )

    return {
        "logpdf": lambda x, alpha: logpdf(x, alpha, BETA).block_until_ready(),
        "again": lambda x: logpdf(x, ALPHA, BETA).block_until_ready(),
        "rvs": lambda size: peer.rvs(ALPHA, BETA, key, shape=(size,)).block_until_ready(),
        "fit": fit,
    }


def least(work, runs=5):
    work()
    times = []
    for _ in range(runs):
        began = time.process_time()
        work()
        times.append(time.process_time() - began)
    return min(times)


def main(library, path):
    calls = {f.__name__: f for f in (quantbandit, scipy, levy_stable, levy_stable_jax)}[library]()
    with np.load(path) as file:
        x, samples = file["points"], file["samples"]
    alphas = count(ALPHA, 0.003)
    times = {"first": least(lambda: calls["logpdf"](x[:10], next(alphas)))}
    if not calls.get("slow"):
        times["logpdf"] = least(lambda: calls["logpdf"](x, ALPHA), 3)
        times["again"] = least(lambda: calls["again"](x[:1000]), 50)
        times["thousand"] = least(lambda: calls["logpdf"](x[:1000], next(alphas)))
        times["rvs"] = least(lambda: calls["rvs"](len(x)), 3)
        times["few"] = least(lambda: calls["rvs"](64), 50)
        times["fit"] = least(lambda: [calls["fit"](sample) for sample in samples], 2) / len(samples)
    if "cdf" in calls:
        times["cdf"] = least(lambda: calls["cdf"](x), 3)
    return times


if __name__ == "__main__":
    print(json.dumps(main(*sys.argv[1:])))
