"""The posterior over each arm's scale, tail, skew and mean, as weighted particles."""

from quantbandit.strategies.posterior.family import Family, stable_family, symmetric_family
from quantbandit.strategies.posterior.particles import Posterior
from quantbandit.strategies.posterior.prior import Prior
from quantbandit.strategies.posterior.thompson import ParticleTS
from quantbandit.strategies.posterior.warmup import fit_prior

__all__ = ["Family", "ParticleTS", "Posterior", "Prior", "fit_prior", "stable_family", "symmetric_family"]
