"""One spelling for a stock's code, whichever vendor wrote it."""

import re
import unicodedata

_EXCHANGES = {
    **dict.fromkeys(["SZ", "SZE", "SZSE", "XSHE", "SHE"], "SZ"),
    **dict.fromkeys(["SH", "SS", "SSE", "SHSE", "XSHG", "SHA", "SHG"], "SH"),
    **dict.fromkeys(["BJ", "BSE", "BJSE", "XBEI"], "BJ"),
}
# The exchange of a bare number, by its first digits. Shanghai's indices, such as 000300, need their suffix.
_NUMBERS = {
    "SZ": r"(?!000000)00[0-4]|159|200|30[0-2]|399",
    "SH": r"5[0168]|60[0135]|68[89]|900",
    "BJ": r"43|8[378]|920",
}
_EXCHANGE = "|".join(sorted(_EXCHANGES, key=len, reverse=True))
_CODE = rf"(?:(?P<before>{_EXCHANGE})[.:#_\- ]?)?(?P<number>%s)(?:[.:_\- ]?(?P<after>{_EXCHANGE}))?"
# A number that lost its zeros has none left: 0700 and 00700 are another market's.
_WHOLE = re.compile(_CODE % r"\d{6}|[1-9]\d{0,4}", re.IGNORECASE | re.ASCII)
# Inside other text it has all six digits, and no other exchange's suffix, as 000660.KS has.
_END = r"(?![0-9A-Z])(?(after)|(?!(?-i:\.[A-Z]{2}\b)))"
_INSIDE = re.compile(r"(?<![0-9A-Z])" + _CODE % r"\d{6}" + _END, re.IGNORECASE | re.ASCII)


def normalise_code(value: object) -> str:
    """`2594`, `sz002594` and `002594.XSHE` as `002594.SZ`; any other name, such as `AAPL`, as it is."""
    text = re.sub(r"^(?:'|=(?=\"))", "", str(value).strip()).strip('"')  # how spreadsheets keep zeros
    text = re.sub(r"^(\d+)\.0+$|^(\d{1,3})[, \xa0](\d{3})$", r"\1\2\3", text)  # and what they do to numbers
    return _spelled(_WHOLE.fullmatch(unicodedata.normalize("NFKC", text))) or text


def find_code(text: str) -> str | None:
    """The six-digit code in a title or a file's name, if there is just one."""
    found = {_spelled(match) for match in _INSIDE.finditer(text)} - {None}
    return found.pop() if len(found) == 1 else None


def _spelled(match: re.Match[str] | None) -> str | None:
    if not match or (match["before"] and len(match["number"]) < 6):  # SH1 is a name
        return None
    number = match["number"].zfill(6)
    if named := match["before"] or match["after"]:
        return f"{number}.{_EXCHANGES[named.upper()]}"
    return next((f"{number}.{name}" for name, start in _NUMBERS.items() if re.match(start, number)), None)
