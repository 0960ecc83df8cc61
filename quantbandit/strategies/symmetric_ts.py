"""Thompson sampling on symmetric stable rewards."""

from quantbandit._jit import compiled
from quantbandit.strategies.posterior import Family, ParticleTS, stable_family


@compiled
class SymmetricTS(ParticleTS):
    """Thompson sampling under stable laws with β = 0 (Dubey and Pentland 2019, α-TS).

    It is `asymmetric-ts` with no skew, so α and σ are learned, where the source takes them as known.
    An untried arm scores infinity. On skewed rewards it ranks arms by where most rewards fall,
    which is not the mean: if arms differ in skew, prefer `asymmetric-ts` or `adaptive`.
    """

    name = "symmetric-ts"

    def family(self) -> Family:
        return stable_family(skewed=False)
