"""Stable laws in Nolan's S0 parametrisation: density, tails, quantiles, draws and fits."""

from quantbandit.stable.law import Stable

__all__ = ["Stable"]
