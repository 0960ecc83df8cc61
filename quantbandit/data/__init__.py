"""Markets, and where their prices come from."""

from quantbandit.data.cache import cache_folder, cache_status
from quantbandit.data.calendar import last_closed_day, next_trading_day
from quantbandit.data.demo import simulate_market
from quantbandit.data.files import read_prices
from quantbandit.data.importing import import_prices
from quantbandit.data.loading import load
from quantbandit.data.market import About, Market

__all__ = [
    "About",
    "Market",
    "cache_folder",
    "cache_status",
    "import_prices",
    "last_closed_day",
    "load",
    "next_trading_day",
    "read_prices",
    "simulate_market",
]
