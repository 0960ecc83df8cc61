"""What a run is asked to do: the trading rules, and the settings around them."""

from dataclasses import dataclass, field, fields, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from quantbandit._checks import between, whole
from quantbandit.data.market import as_day
from quantbandit.errors import unknown

# Each rate holds from its date.
_TRANSFER_FEE = {"1990-01-01": 0.0000255, "2015-08-01": 0.00002, "2022-04-29": 0.00001}
_STAMP_DUTY = {"1990-01-01": 0.001, "2023-08-28": 0.0005}
_BUYERS_PAID_DUTY_UNTIL = "2008-09-19"

_COSTS = {
    "szse": {"commission": 0.00025, "min_commission": 5.0},
    "paper": {"commission": 0.0, "min_commission": 0.0, "transfer_fee": 0.0, "stamp_duty": 0.0},
}


@dataclass(frozen=True)
class Rules:
    """How orders fill and what they cost. Both rule sets enforce suspensions and price limits.

    `szse` fills whole lots at the day's open; `paper` puts all the money in at the previous close, free.
    Rates are shares of an order's value, and `min_commission` is in yuan. Left as None, a cost is the
    rule set's own, by date for the transfer fee and stamp duty. A delisted holding is paid out at
    `recovery` times its last value.
    """

    name: str = "szse"
    commission: float | None = None
    min_commission: float | None = None
    transfer_fee: float | None = None
    stamp_duty: float | None = None
    slippage: float = 0.0
    recovery: float = 1.0

    def __post_init__(self) -> None:
        if not isinstance(self.name, str) or self.name not in _COSTS:
            raise unknown("rules", str(self.name), _COSTS)
        ceilings = {"min_commission": np.inf, "recovery": 1}
        for cost, value in list(vars(self).items())[1:]:
            value = _COSTS[self.name].get(cost) if value is None else value
            if value is not None or cost in ("slippage", "recovery"):
                object.__setattr__(self, cost, between(cost, value, 0, ceilings.get(cost, 0.1)))

    def without_costs(self) -> Self:
        """The same fills, free."""
        return replace(self, commission=0, min_commission=0, transfer_fee=0, stamp_duty=0, slippage=0)

    def taxes(self, days: pd.DatetimeIndex) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Each day's transfer fee, stamp duty on purchases, and stamp duty on sales."""
        duty = _by_date(days, _STAMP_DUTY, self.stamp_duty)
        on_purchases = np.where(days < pd.Timestamp(_BUYERS_PAID_DUTY_UNTIL), duty, 0.0)
        return _by_date(days, _TRANSFER_FEE, self.transfer_fee), on_purchases, duty


@dataclass(frozen=True)
class Settings:
    """All that decides a run besides its market and strategies. `qb.backtest` explains each."""

    start: str | None = None
    end: str | None = None
    seeds: int = 100
    seed: int = 0
    rules: Rules = field(default_factory=Rules)
    capital: float = 1e6
    hold: int = 1
    rebalance: int = 1
    feedback: str = "bandit"
    warmup: int = 250
    risk_free: float = 0.0

    def __post_init__(self) -> None:
        for name, least in {"seeds": 1, "seed": 0, "hold": 1, "rebalance": 1, "warmup": 0}.items():
            object.__setattr__(self, name, whole(name, getattr(self, name), least))
        object.__setattr__(self, "capital", between("capital", self.capital, 0, 1e15, strict=True))
        object.__setattr__(self, "risk_free", between("risk_free", self.risk_free, -1, 1, strict=True))
        if self.feedback not in ("bandit", "full"):
            raise unknown("feedback", str(self.feedback), ["bandit", "full"])

    @classmethod
    def of(cls, **given: Any) -> Self:
        """Settings as users give them: dates in any usual form, and rules by name."""
        names = [setting.name for setting in fields(cls)]
        if strangers := [name for name in given if name not in names]:
            raise unknown("setting", strangers[0], names)
        for name in ("start", "end"):
            if given.get(name) is not None:
                given[name] = f"{as_day(given[name], name):%Y-%m-%d}"
        if not isinstance(rules := given.get("rules", "szse"), Rules):
            given["rules"] = Rules(rules)
        return cls(**given)


def _by_date(days: pd.DatetimeIndex, schedule: dict[str, float], fixed: float | None) -> np.ndarray:
    if fixed is not None:
        return np.full(len(days), fixed)
    changes = np.array(list(schedule)[1:], "M8[ns]")
    return np.array(list(schedule.values()))[changes.searchsorted(days.to_numpy(), side="right")]
