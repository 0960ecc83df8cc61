"""Stable laws in Nolan's S0 parametrisation: density, tails, quantiles, draws and fits."""

from quantbandit.stable.fit import StableFit, fit_stable
from quantbandit.stable.law import Stable

__all__ = ["Stable", "StableFit", "fit_stable"]
