"""The services that prices come from. Their clients are imported only when a request is made."""

from pkgutil import resolve_name

from quantbandit.data.sources.base import Source

# When no source is named, a code goes to the first that suits it.
_CLASSES = (
    "tushare:Tushare",
    "yahoo:Yahoo",
)
SOURCES: dict[str, type[Source]] = {
    place.partition(":")[0]: resolve_name(f"{__name__}.{place}") for place in _CLASSES
}
