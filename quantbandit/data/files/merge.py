"""Joining the bars of several sheets, in order of code and day."""

import numpy as np

from quantbandit.data.files.bars import NUMBERS, Bars, joined
from quantbandit.errors import QuantbanditError

_SAME = 1e-9  # a spreadsheet keeps 15 digits of a float's 17


def merge(parts: list[Bars]) -> Bars:
    """One row for each code and day. Sheets may overlap where they agree, and those rows are `shared`."""
    codes = sorted({code for part in parts for code in part.codes})
    names = list(dict.fromkeys(["", *(name for part in parts for name in part.names)]))
    for column, texts in (("code", codes), ("name", names)):
        positions = {text: i for i, text in enumerate(texts)}
        for part in (part for part in parts if column in part):
            own = [positions[text] for text in (part.codes if column == "code" else part.names)]
            part.columns[column] = np.array(own, np.int32)[part[column]]
    for number, part in enumerate(parts):
        part["sheet"][:] = number
    sizes, columns = list(map(len, parts)), {}
    for name in dict.fromkeys(name for part in parts for name in part.columns):
        fill = 0 if name == "name" else np.nan
        columns[name] = joined(
            [
                part.columns.pop(name) if name in part else np.full(size, fill)
                for part, size in zip(parts, sizes, strict=True)
            ]
        )
    notes = [note for part in parts for note in part.notes]
    bars = Bars(columns, codes, names, [part.origins[0] for part in parts], notes)

    code, day = bars["code"], bars["day"]
    if not ((code[1:] > code[:-1]) | ((code[1:] == code[:-1]) & (day[1:] > day[:-1]))).all():
        key = (code.astype(np.int64) << 20) + day
        bars.keep(order := key.argsort(kind="stable"))
        again = np.flatnonzero(np.diff(key[order]) == 0) + 1
        if len(again):
            _check_repeats(bars, again, parts)
            _fold(bars, again)
    return bars


def _check_repeats(bars: Bars, again: np.ndarray, parts: list[Bars]) -> None:
    for row in again[bars["sheet"][again] == bars["sheet"][again - 1]][:1]:
        origin = bars.origins[bars["sheet"][row]]
        hint = parts[bars["sheet"][row]].repeat_hint or " Delete one."
        earlier = f"{origin.unit} {bars['row'][row - 1] + origin.first}"
        raise QuantbanditError(
            bars.describe(row, f"has a repeated price row on {{date}}, after {earlier}.{hint}")
        )


def _fold(bars: Bars, again: np.ndarray) -> None:
    """Fold each row of `again` into the first of its code and day, which gains the values that it lacked."""
    kept = np.ones(len(bars), bool)
    kept[again] = False
    starts = np.flatnonzero(kept)
    first = starts[np.searchsorted(starts, again) - 1]
    for name in (name for name in (*NUMBERS, "is_st") if name in bars):
        values = bars[name]
        lacking = np.isnan(values[first]) & ~np.isnan(values[again])
        values[first[lacking]] = values[again[lacking]]
        for i in np.flatnonzero(np.abs(values[again] - values[first]) > _SAME * values[first])[:1]:
            raise QuantbanditError(
                bars.describe(again[i], f"has {{{name}}} as its {name} on {{date}}")
                + f", but {values[first[i]]:.10g} in {bars.where(first[i])}. "
                "The files may be adjusted differently: keep one of them."
            )
    bars.columns["shared"] = np.zeros(len(bars), bool)
    bars["shared"][first] = True
    bars.keep(kept)
