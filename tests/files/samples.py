"""Invented prices, and short ways to read them."""

import textwrap

import numpy as np
import pandas as pd
import pytest

from quantbandit.data.files import read_prices
from quantbandit.errors import QuantbanditError


def invented(codes=("000001.SZ", "002594.SZ", "600000.SH"), days=30, seed=0, level=10):
    """Raw bars in shares and yuan, from 2024-01-02 on."""
    rng, frames = np.random.default_rng(seed), []
    for code in codes:
        path = (level * np.cumprod(1 + rng.uniform(-0.03, 0.03, days + 1))).round(2)
        before, close, volume = path[:-1], path[1:], rng.integers(10**5, 10**7, days)
        bars = {"code": code, "date": pd.bdate_range("2024-01-02", periods=days), "open": before}
        bars |= {"high": np.maximum(before, close), "low": np.minimum(before, close), "close": close}
        bars |= {"pre_close": before, "volume": volume, "amount": (volume * (before + close) / 2).round()}
        frames.append(pd.DataFrame(bars))
    return pd.concat(frames, ignore_index=True)


def write(folder, text, name="prices.csv", encoding="utf-8"):
    path = folder / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(textwrap.dedent(text).lstrip("\n").encode(encoding))
    return path


def refusal(source, **options):
    with pytest.raises(QuantbanditError) as caught:
        read_prices(source, **options)
    return str(caught.value)


def returns(market):
    """The first stock's returns after its first day."""
    return market.returns.iloc[1:, 0].tolist()
