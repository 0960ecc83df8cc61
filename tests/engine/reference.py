"""A slow, plain ledger that shares no code with the engine, and counts shares where that counts value."""

import math
from decimal import ROUND_HALF_UP, Decimal

import numpy as np


def limit(code, day, is_st):
    if not code[:6].isdigit():
        return None
    if code.startswith("30") and day >= "2020-08-24":
        return "0.2"
    return "0.05" if is_st else "0.1"


def bounds(pre_close, rate):
    base, fen = Decimal(f"{pre_close:.2f}"), Decimal("0.01")
    lower, upper = ((base * (1 + sign * Decimal(rate))).quantize(fen, ROUND_HALF_UP) for sign in (-1, 1))
    return float(min(lower, base - fen)), float(max(upper, base + fen))


def locked(code, day, bar, price, side):
    rate = limit(code, day, bar["is_st"] == 1)
    if rate is None:
        return False
    lower, upper = bounds(bar["pre_close"], rate)
    if math.isnan(bar["is_st"]) and bar["high"] == bar["low"]:
        st_lower, st_upper = bounds(bar["pre_close"], limit(code, day, True))
        lower, upper = (st_lower if price == st_lower else lower), (st_upper if price == st_upper else upper)
    return price >= upper if side == "buy" else price <= lower


def fees(code, day, value, side):
    commission = max(5, 0.00025 * value)
    if not code[:6].isdigit():
        return commission
    transfer = 0.0000255 if day < "2015-08-01" else 0.00002 if day < "2022-04-29" else 0.00001
    duty = (0.0005 if day >= "2023-08-28" else 0.001) * (side == "sell" or day < "2008-09-19")
    return commission + (transfer + duty) * value


class Reference:
    def __init__(self, market):
        self.days = [f"{day:%Y-%m-%d}" for day in market.days]
        table = market.bars().dropna(subset="close")
        table["date"] = table["date"].dt.strftime("%Y-%m-%d")
        self.bars = {(bar["code"], bar["date"]): bar for bar in table.to_dict("records")}
        self.first = table.groupby("code")["date"].min().to_dict()
        self.delisted = {code: f"{day:%Y-%m-%d}" for code, day in market.stocks["delisted"].dropna().items()}

    def fill_price(self, code, day, side, rules):
        if rules == "paper":
            day = self.days[self.days.index(day) - 1] if day != self.days[0] else None
        bar = self.bars.get((code, day))
        if bar is None or (side == "buy" and day == self.first[code] != self.days[0]):
            return None
        price = bar["close"] if rules == "paper" else bar["open"]
        return None if locked(code, day, bar, price, side) else price

    def size(self, code, day, price, budget, rules):
        if rules == "paper":
            return budget / price
        if not code[:6].isdigit():
            return max(min(budget - 5, budget / 1.00025), 0) / price
        enough, too_many = 0, math.ceil(budget / price / 100) + 1
        while too_many - enough > 1:
            lots = (enough + too_many) // 2
            covered = 100 * lots * price + fees(code, day, 100 * lots * price, "buy") <= budget
            enough, too_many = (lots, too_many) if covered else (enough, lots)
        return 100 * enough

    def run(self, picks, rules="szse", hold=1, cash=1e6, recovery=1.0):
        """Each day's equity and the set of codes held, for a Series of picks with a row a day."""
        held, curve, holdings = {}, [], []  # code: [shares, the price at which they were last valued]
        charge = fees if rules == "szse" else lambda *order: 0

        def reinvest(day):
            for code, position in held.items():
                if bar := self.bars.get((code, day)):
                    position[:] = position[0] * position[1] / bar["pre_close"], bar["pre_close"]

        for date, pick in picks.items():
            day = f"{date:%Y-%m-%d}"
            wanted = [pick] if isinstance(pick, str) else list(pick) if isinstance(pick, tuple) else []
            for code in [code for code in held if day >= self.delisted.get(code, "9")]:
                cash += math.prod(held.pop(code)) * recovery
            if rules == "szse":
                reinvest(day)
            for code in [code for code in held if code not in wanted]:
                if price := self.fill_price(code, day, "sell", rules):
                    value = held.pop(code)[0] * price
                    cash += max(value - charge(code, day, value, "sell"), 0)
            places = hold - len(held)
            budget = cash / places if places else 0
            for code in [code for code in wanted if code not in held][:places]:
                price = day < self.delisted.get(code, "9") and self.fill_price(code, day, "buy", rules)
                if price and (shares := self.size(code, day, price, budget, rules)) > 0:
                    cash -= shares * price + charge(code, day, shares * price, "buy")
                    held[code] = [shares, price]
            if rules == "paper":
                reinvest(day)
            for code, position in held.items():
                position[1] = self.bars.get((code, day), {"close": position[1]})["close"]
            curve.append(cash + sum(math.prod(position) for position in held.values()))
            holdings.append(set(held))
        return curve, holdings


def assert_agrees(result, name=None):
    """Every seed of a result has the equity and holdings that its picks earn in the reference ledger."""
    settings, reference = result.settings, Reference(result.market)
    for seed, picks in result.picks(name).items():
        rules = settings.rules
        curve, holdings = reference.run(picks, rules.name, settings.hold, settings.capital, rules.recovery)
        np.testing.assert_allclose(result.equity(name)[seed], curve, rtol=1e-9, atol=1e-9)  # atol: after ruin
        ours = [{held} if isinstance(held, str) else set(held or ()) for held in result.holdings(name)[seed]]
        assert ours == holdings
