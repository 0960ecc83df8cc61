"""Markets, and where their prices come from."""

from quantbandit.data.demo import simulate_market
from quantbandit.data.files import read_prices
from quantbandit.data.loading import load
from quantbandit.data.market import About, Market

__all__ = ["About", "Market", "load", "read_prices", "simulate_market"]
