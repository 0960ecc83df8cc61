"""The regret benchmark's cases: families of random bandit problems."""

import zlib
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from quantbandit.stable import Stable

SETS = ("develop", "report")


@dataclass(frozen=True)
class Law:
    """Normal, Student-t or Pareto noise around a mean; SciPy's own would take longer than the runs do."""

    family: str
    tail: float
    scale: float
    centre: float

    def mean(self) -> float:
        return self.centre

    def rvs(self, size: int, random_state: np.random.Generator) -> np.ndarray:
        if self.family == "normal":
            noise = random_state.standard_normal(size)
        elif self.family == "student":
            noise = random_state.standard_t(self.tail, size)
        else:
            noise = random_state.pareto(self.tail, size) - 1 / (self.tail - 1)
        return self.centre + self.scale * noise


@dataclass(frozen=True)
class Case:
    """Arms with means from U(0, 2000), times `unit`, plus `offset`. The defaults are the main case."""

    target: float | None = None  # the largest ratio to the best baseline that passes
    arms: int = 100
    family: str = "stable"
    tail: float = 1.3  # α, or the degrees of freedom
    skew: float | None = None  # one β for all arms, or else U(−0.9, 0.9) by arm
    scale: float = 500.0
    scale_spread: float = 1.0  # an arm's scale is up to this many times larger or smaller
    mirrored: bool = False  # turn the noise of about half the arms around, to mix their skews
    bell: bool = False  # normal means, with the same centre and deviation
    unit: float = 1.0
    offset: float = 0.0
    rounds: int = 10_000
    warmup: int = 250
    change: str | None = None  # half-way, the best arm "swap"s with the worst, or the worst "rise"s above it
    half_life: float | None = None  # for the strategy and the baselines alike
    instances: int = 60
    seeds: int = 2  # runs of each instance

    def identity(self) -> str:
        """All that decides an instance's result."""
        return repr(replace(self, target=None, instances=0))

    def instance(self, which: str, number: int) -> dict[str, Any]:
        """Arguments for `qb.simulate`. Cases that differ only in warm-up or forgetting share their arms."""
        problem = replace(self, warmup=0, half_life=None, seeds=0).identity()
        rng = np.random.default_rng([zlib.crc32(problem.encode()), SETS.index(which), number])
        means = rng.normal(1000, 577, self.arms) if self.bell else rng.uniform(0, 2000, self.arms)
        skews = rng.uniform(-0.9, 0.9, self.arms) if self.skew is None else np.full(self.arms, self.skew)
        scales = self.scale * self.scale_spread ** rng.uniform(-1, 1, self.arms)
        if self.mirrored:
            scales *= np.sign(skews)
        later, best, worst = means.copy(), means.argmax(), means.argmin()
        later[[best, worst]] = means[[worst, best]] if self.change == "swap" else means[best] + [0, 500]
        changes = {self.rounds // 2: list(map(self._law, later, skews, scales))} if self.change else None
        settings = {"rounds": self.rounds, "warmup": self.warmup, "seeds": self.seeds, "changes": changes}
        return {
            "laws": list(map(self._law, means, skews, scales)),
            "seed": int(rng.integers(2**31)),
        } | settings

    def _law(self, mean: float, skew: float, scale: float) -> Any:
        mean, scale = mean * self.unit + self.offset, scale * self.unit
        if self.family == "stable":
            return Stable.from_s1(self.tail, skew, scale, mean)
        return Law(self.family, self.tail, scale, mean)


def _grid() -> dict[str, Case]:
    shapes = {
        "1.1-mixed": Case(tail=1.1),
        "1.1-equal": Case(tail=1.1, skew=0.5),
        "1.3-equal": Case(skew=-0.5),
        "1.5-mixed": Case(tail=1.5),
        "1.5-symmetric": Case(tail=1.5, skew=0.0),
        "1.8-mixed": Case(tail=1.8),
        "2.0": Case(tail=2.0, skew=0.0),
        "normal": Case(family="normal"),
        "student-3": Case(family="student", tail=3.0),
        "pareto-1.5": Case(family="pareto", tail=1.5),
        "pareto-2.5": Case(family="pareto", tail=2.5),
        "pareto-1.8-mixed": Case(family="pareto", tail=1.8, mirrored=True),
    }
    most = ("1.1-mixed", "1.5-symmetric", "normal", "pareto-1.5")  # 1,000 arms cost ten times as much
    sizes = {10: (shapes, 80, 3), 100: (shapes, 60, 2), 1000: (most, 10, 1)}
    return {
        f"grid/{arms}/{name}": replace(shapes[name], target=1.1, arms=arms, instances=instances, seeds=seeds)
        for arms, (names, instances, seeds) in sizes.items()
        for name in names
    }


def _near() -> dict[str, Case]:
    """The main case in other units, with one setting moved either way, and with all four moved at once."""
    heavier: dict[str, Any] = {"arms": 80, "tail": 1.25, "scale": 400.0, "rounds": 12_000}
    lighter: dict[str, Any] = {"arms": 120, "tail": 1.35, "scale": 600.0, "rounds": 8_000}
    moves = {
        "small-unit": {"unit": 3e-5},
        "offset": {"unit": 7.0, "offset": -1e6},
        **{f"{name}-{end[name]:g}": {name: end[name]} for name in heavier for end in (heavier, lighter)},
        "heavier": heavier,
        "lighter": lighter,
    }
    return {f"near/{name}": replace(_MAIN, **move) for name, move in moves.items()}


_MAIN = Case(0.5, instances=400)
CASES = {
    "main": _MAIN,
    **_near(),
    **_grid(),
    "grid/100/uneven-scales": Case(1.1, tail=1.5, scale_spread=3.0),
    "other/bell-means": Case(bell=True),
    "other/bell-means-normal": Case(bell=True, family="normal"),
    "other/short": Case(rounds=1_000),
    "cold/main": Case(warmup=0),
    "cold/10/normal": Case(arms=10, family="normal", warmup=0, seeds=3),
    "cold/100/pareto-1.5": Case(family="pareto", tail=1.5, warmup=0),
    **{
        f"change/{change}{suffix}": Case(arms=10, tail=1.7, change=change, half_life=half_life)
        for change in ("swap", "rise")
        for suffix, half_life in (("", None), ("/forgetting", 500.0))
    },
}
