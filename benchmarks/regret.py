"""Regret against the best of ε-greedy, UCB1 and Gaussian TS, each tuned in hindsight for each case.

    python -m benchmarks.regret                        every case, on the instances kept for reporting
    python -m benchmarks.regret main 'grid/10/*' --set develop --strategy adaptive --instances 20

The exit status is 1 if a ratio misses its case's target.
"""

import argparse
import getpass
import hashlib
import inspect
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import replace
from fnmatch import fnmatch
from functools import cache, lru_cache, partial
from pathlib import Path
from typing import Any

import numpy as np

import quantbandit as qb
from benchmarks.regret_cases import CASES, SETS, Case, Law
from quantbandit._files import replacing
from quantbandit.strategies import make_strategy

# Each baseline's parameter, its first grid, and the bounds to which that may grow.
# At the lower bound a baseline is as good as greedy.
BASELINES: dict[str, tuple[str, list[float], float, float]] = {
    "epsilon-greedy": ("epsilon", [2**-8, 2**-6, 2**-4, 2**-2], 2**-14, 1),
    "ucb1": ("exploration", [2**-3, 2**-2, 2**-1, 1], 2**-8, 64),
    "gaussian-ts": ("exploration", [2**-2, 2**-1, 1, 2], 2**-8, 64),
}


def regrets(case: Case, which: str, strategy: str, first: int = 0) -> np.ndarray:
    """For each instance, the regret in all rounds and in the last tenth, in the main case's unit."""
    if case.half_life:
        strategy += f"{',' if ':' in strategy else ':'}half_life={case.half_life}"
    rows = []
    for number in range(first, case.instances):
        run = qb.simulate(strategies=strategy, workers=1, **_instance(case, which, number))
        curve = run.regret().to_numpy()[[-1, -1 - case.rounds // 10]].mean(axis=1) / case.unit
        rows.append([curve[0], curve[0] - curve[1]])
    return np.reshape(rows, (-1, 2))


def cached_regrets(case: Case, which: str, baseline: str) -> np.ndarray:
    """`regrets`, kept in a temporary folder for as long as the baselines' source stays the same."""
    key = hashlib.sha256(f"{_baseline_source()}{case.identity()}{which}{baseline}".encode()).hexdigest()
    path = Path(tempfile.gettempdir(), f"quantbandit-regret-{getpass.getuser()}", f"{key[:24]}.npy")
    known = np.load(path) if path.is_file() else np.empty((0, 2))
    if len(known) < case.instances:
        known = np.concatenate([known, regrets(case, which, baseline, len(known))])
        path.parent.mkdir(exist_ok=True)
        with replacing(path) as scratch:
            np.save(scratch, known)
    return known[: case.instances]


def tune(loss: Callable[[float], float], grid: list[float], lowest: float, highest: float) -> float:
    """The value of least loss. The geometric grid grows until that is off its edges, then is refined."""
    step, losses = grid[1] / grid[0], {value: loss(value) for value in grid}
    while True:
        best = min(losses, key=losses.__getitem__)
        new = [value for value in (best / step, best * step) if lowest <= value <= highest]
        if all(value in losses for value in new):
            break
        losses |= {value: loss(value) for value in new if value not in losses}
    losses |= {value: loss(value) for value in ((best * other) ** 0.5 for other in new)}
    return min(losses, key=losses.__getitem__)


def tuned_baselines(case: Case, which: str) -> dict[str, np.ndarray]:
    """Each baseline's regrets at the setting that does best on these very instances, best baseline first."""

    def total(spec: str, value: float) -> float:
        return cached_regrets(case, which, spec.format(value))[:, 0].sum()

    tuned = {}
    for name, (parameter, grid, lowest, highest) in BASELINES.items():
        spec = f"{name}:{parameter}={{:.3g}}"
        best = spec.format(tune(partial(total, spec), grid, lowest, highest))
        tuned[best] = cached_regrets(case, which, best)
    return dict(sorted(tuned.items(), key=lambda item: item[1][:, 0].sum()))


def ratio(ours: np.ndarray, theirs: np.ndarray) -> tuple[float, float]:
    """The ratio of two sums over the same instances, and its standard error by the delta method."""
    value = ours.sum() / theirs.sum()
    return float(value), float((ours - value * theirs).std(ddof=1) / np.sqrt(len(ours)) / theirs.mean())


def main() -> int:
    options = _options()
    missed, results = 0, {}
    print(f"{'case':<26}{'strategy':<16}{'regret':>11}{'ratio':>14}{'target':>7}{'CPU s':>7}  best baseline")
    for name, case in CASES.items():
        if not any(fnmatch(name, pattern) or name.startswith(f"{pattern}/") for pattern in options.cases):
            continue
        case = replace(case, instances=options.instances or case.instances)
        baselines = tuned_baselines(case, options.set)
        shown = list(baselines.items())[: None if options.all_baselines else 1]
        rivals = ", ".join(f"{label} {values[:, 0].mean():,.0f}" for label, values in shown)
        for strategy in options.strategy or ["adaptive"]:
            began = time.process_time()
            ours = results[name, strategy] = regrets(case, options.set, strategy)
            value, error = ratio(ours[:, 0], shown[0][1][:, 0])
            missed += (miss := case.target is not None and value > case.target)
            print(
                f"{name:<26}{strategy:<16}{ours[:, 0].mean():>11,.0f}{value:>7.2f} ± {error:.2f}"
                f"{case.target or '':>7}{time.process_time() - began:>7.1f}  {rivals}{'  MISSED' * miss}",
                flush=True,
            )
            if (before := results.get((name.removesuffix("/forgetting"), strategy), ours)) is not ours:
                whole, late = ("{:.2f} ± {:.2f}".format(*ratio(ours[:, i], before[:, i])) for i in (0, 1))
                print(f"{'':<26}forgetting multiplies its regret by {whole}, and in the last tenth by {late}")
    print(f"Set {options.set!r}; targets missed: {missed}; {time.process_time():.0f} s of CPU.")
    return int(missed > 0 or not results)


def _options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, epilog=f"cases: {' '.join(CASES)}", formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("cases", nargs="*", default=["*"], help="names, groups such as grid/10, or patterns")
    parser.add_argument("--strategy", action="append", help="what to measure; repeatable (default: adaptive)")
    parser.add_argument("--set", choices=SETS, default="report", help="tune a strategy on develop alone")
    parser.add_argument("--instances", type=int, help="instances a case, in place of the case's own number")
    parser.add_argument("--all-baselines", action="store_true", help="show all three, not just the best")
    return parser.parse_args()


@lru_cache(maxsize=400)
def _instance(case: Case, which: str, number: int) -> dict[str, Any]:
    return case.instance(which, number)


@cache
def _baseline_source() -> str:
    classes = [cls for name in BASELINES for cls in type(make_strategy(name)).__mro__[:-2]]
    sources: list[Any] = [*map(inspect.getmodule, classes), Case, Law, regrets]
    return "".join(map(inspect.getsource, sources))


if __name__ == "__main__":
    sys.exit(main())
