"""Bandit strategies, stable laws and an exchange-accurate backtester for Shenzhen stocks."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from quantbandit._version import __version__ as __version__

# Names load on first use, which keeps pandas and numba out of `import quantbandit`.
_PUBLIC = {
    "errors": ["QuantbanditError"],
    "stable": ["Stable", "StableFit", "fit_stable"],
    "data": ["Market", "load", "read_prices"],
    "returns": ["fit_returns"],
}
_HOME = {name: module for module, names in _PUBLIC.items() for name in names}
__all__ = list(_HOME)

if TYPE_CHECKING:
    pass


def __getattr__(name: str) -> Any:
    if name not in _HOME:
        raise AttributeError(f"module 'quantbandit' has no attribute {name!r}")
    return getattr(import_module(f"quantbandit.{_HOME[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
