"""Write the coarse table of stable log-densities that the posterior reads: python scripts/stable_table.py"""

from pathlib import Path

import numpy as np

from quantbandit.stable import Stable
from quantbandit.strategies.posterior import family


def table() -> np.ndarray:
    """39 values of α x 17 of β from 0 to 1 x the nodes, in steps of `TABLE_STEP`."""
    alphas, betas = np.linspace(family.MIN_ALPHA, family.MAX_ALPHA, 39), np.linspace(0, 1, 17)
    logs = np.array([[Stable(alpha, beta).logpdf(family.NODES) for beta in betas] for alpha in alphas])
    return np.minimum(np.round(logs / family.TABLE_STEP), np.iinfo(np.uint16).max).astype(np.uint16)


if __name__ == "__main__":
    np.save(Path(family.__file__).with_name(family.TABLE_FILE), table())
