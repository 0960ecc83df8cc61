"""Single-precision arithmetic that the compiler can spread over vector lanes, as it cannot libm's."""

import numpy as np

from quantbandit._jit import kernel

single = np.float32


@kernel
def exp(x: np.float32) -> np.float32:
    """e^x to a relative 4e-6, with x held to ±60."""
    power = min(max(x, single(-60)), single(60)) * single(1.442695041)
    whole = np.floor(power + single(0.5))
    rest = (power - whole) * single(0.6931471806)
    series = single(1 / 6) + rest * (single(1 / 24) + rest * single(1 / 120))
    series = single(1) + rest * (single(1) + rest * (single(0.5) + rest * series))
    return series * np.int32((np.int32(whole) + 127) << 23).view(np.float32)


@kernel
def log(x: np.float32) -> np.float32:
    """The logarithm of a positive number, to rounding."""
    bits = single(x).view(np.int32)
    octave = np.int32(bits - 0x3F3504F3) >> 23  # counted from √½
    rest = np.int32(bits - (octave << 23)).view(np.float32)
    ratio = (rest - single(1)) / (rest + single(1))
    square = ratio * ratio
    series = single(2) + square * (single(2 / 3) + square * (single(2 / 5) + square * single(2 / 7)))
    return single(np.int32(octave)) * single(0.6931471806) + ratio * series
