"""One spelling for a stock's code, whichever vendor wrote it."""

import re

_EXCHANGES = {
    **dict.fromkeys(["SZ", "SZE", "SZSE", "XSHE", "SHE"], "SZ"),
    **dict.fromkeys(["SH", "SS", "SSE", "SHSE", "XSHG", "SHA"], "SH"),
    **dict.fromkeys(["BJ", "BSE", "BJSE", "XBEI"], "BJ"),
}
# The exchange of a bare number, by its first digits. Shanghai's indices, such as 000300, need their suffix.
_NUMBERS = {"SZ": r"00|1[5-8]|20|3", "SH": r"5|6|90", "BJ": r"43|8[378]|92"}
_EXCHANGE = "|".join(sorted(_EXCHANGES, key=len, reverse=True))
_CODE = rf"(?:(?P<before>{_EXCHANGE})[.:#_\- ]?)?(?P<number>\d{{%s}})(?:[.:_\- ]?(?P<after>{_EXCHANGE}))?"
_WHOLE = re.compile(_CODE % "1,6" + r"(?:\.0+)?", re.IGNORECASE | re.ASCII)
_INSIDE = re.compile(r"(?<![0-9A-Z])" + _CODE % "6" + r"(?![0-9A-Z])", re.IGNORECASE | re.ASCII)


def normalise_code(value: object) -> str:
    """`2594`, `sz002594` and `002594.XSHE` as `002594.SZ`; any other name, such as `AAPL`, as it is."""
    text = str(value).strip().strip("'=\"").strip()  # '002594 and ="002594" keep a spreadsheet's zeros
    return _spelled(_WHOLE.fullmatch(text)) or text


def find_code(text: str) -> str | None:
    """The six-digit code in a title or a file's name, if there is just one."""
    found = {_spelled(match) for match in _INSIDE.finditer(text) if not _is_month(match[0])} - {None}
    return found.pop() if len(found) == 1 else None


def _is_month(digits: str) -> bool:
    return re.fullmatch(r"20[0-3]\d(0[1-9]|1[0-2])", digits) is not None


def _spelled(match: re.Match[str] | None) -> str | None:
    if not match:
        return None
    number = match["number"].zfill(6)
    if named := match["before"] or match["after"]:
        # SHA1 or SE2 is a name: only a suffix vouches for a number that has lost its zeros.
        return (
            f"{number}.{_EXCHANGES[named.upper()]}" if match["after"] or number == match["number"] else None
        )
    return next((f"{number}.{name}" for name, start in _NUMBERS.items() if re.match(start, number)), None)
