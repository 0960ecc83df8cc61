"""Thompson sampling on skewed stable rewards."""

from quantbandit._jit import compiled
from quantbandit.strategies.posterior import Family, ParticleTS, stable_family


@compiled
class AsymmetricTS(ParticleTS):
    """The largest draw from the posteriors of the arms' means (Shi, Kuruoglu and Wei 2023, Algorithm 1).

    Each arm pays a stable law with its own α, β, σ and mean. The warm-up, fitted from a
    characteristic-function estimate, is the prior on the first three. The prior on the mean is flat,
    so an untried arm scores infinity. The density stands in for the paper's auxiliary variable.

    Among many arms exact Thompson sampling explores too much, and the mean leans on the stable
    shape of the tails. For low regret, or if that shape is in doubt, prefer `adaptive`.
    """

    name = "asymmetric-ts"

    def family(self) -> Family:
        return stable_family()
