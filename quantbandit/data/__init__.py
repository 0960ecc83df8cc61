"""Markets, and where their prices come from."""

from quantbandit.data.market import About, Market

__all__ = ["About", "Market"]
