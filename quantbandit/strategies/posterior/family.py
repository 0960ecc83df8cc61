"""`Family`: the laws that a posterior ranges over, as a table of log-densities."""

from collections.abc import Callable
from functools import cache
from importlib.resources import files

import numpy as np

from quantbandit._jit import compiled

MIN_ALPHA, MAX_ALPHA = 1.05, 2.0

# Nodes are evenly spaced in the bits of the float |z| + 2, so finding a cell takes no logarithm.
PER_OCTAVE, SIDE = 16, 128
_OCTAVE, _STEP = np.divmod(np.arange(SIDE + 1), PER_OCTAVE)
_RIGHT = 2.0 ** (_OCTAVE + 1) * (1 + _STEP / PER_OCTAVE) - 2
NODES = np.concatenate([-_RIGHT[:0:-1], _RIGHT])

TABLE_FILE, TABLE_STEP = "stable.npy", -1e-3  # whole thousandths of a log-density
_TAILS, _SKEWS = 76, 32


@compiled
class Family:
    """Laws of scale 1 and location 0, by `tail` from 0 to 1 and `skew` from −1 to 1.

    `log_density` is tails x skews x `NODES`, at the middles of equal cells of the tail and of the skew
    from 0 to 1; a negative skew is the mirror image. Past the last node the density falls as a power.
    A law's mean is skew x `lean`, which is given at the edges of the tail's cells.
    """

    def __init__(self, log_density: np.ndarray, lean: np.ndarray | None = None) -> None:
        self.table = table = np.array(log_density, np.float32, order="C")
        for end, inward in (0, 1), (-1, -1):
            last, octave_before = table[..., end + inward], table[..., end + inward * (1 + PER_OCTAVE)]
            table[..., end] = last + (last - octave_before) / PER_OCTAVE
        self.lean = np.zeros(len(table) + 1, np.float32) if lean is None else lean.astype(np.float32)
        self.table.flags.writeable = self.lean.flags.writeable = False

    def __deepcopy__(self, memo: object) -> "Family":
        return self


def symmetric_family(log_density: Callable[[np.ndarray, np.ndarray], np.ndarray]) -> Family:
    """The family with `log_density(tail, z)`, which must broadcast. A larger tail is a lighter one."""
    return Family(log_density(_middles(_TAILS)[:, None, None], NODES))


@cache
def stable_family(skewed: bool = True) -> Family:
    """Stable laws in S0: the tail runs evenly over α from 1.05 to 2, and the skew is β, or always 0."""
    with files(__package__).joinpath(TABLE_FILE).open("rb") as file:
        coarse = np.exp(np.load(file) * np.float32(TABLE_STEP))
    # Far out it is the density, not its log, that is linear in 2 − α and in 1 − β.
    by_skew = _refined(coarse.swapaxes(0, 1), _middles(_SKEWS)).swapaxes(0, 1) if skewed else coarse[:, :1]
    lean = -np.tan(np.pi / 2 * np.linspace(MIN_ALPHA, MAX_ALPHA, _TAILS + 1))
    return Family(np.log(_refined(by_skew, _middles(_TAILS))), lean if skewed else None)


def _middles(cells: int) -> np.ndarray:
    return (np.arange(cells) + 0.5) / cells


def _refined(values: np.ndarray, places: np.ndarray) -> np.ndarray:
    """Linear interpolation along the first axis, which spans 0 to 1."""
    share, below = np.modf(places * (len(values) - 1))
    rows = below.astype(int)
    return values[rows] + share[:, None, None].astype(np.float32) * (values[rows + 1] - values[rows])
