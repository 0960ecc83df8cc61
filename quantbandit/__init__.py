"""Bandit strategies, stable laws and an exchange-accurate backtester for Shenzhen stocks."""

import lazy_loader

from quantbandit._version import __version__ as __version__

# The public names are in __init__.pyi. Each loads on first use, which keeps this import instant.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
