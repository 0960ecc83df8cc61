"""The services that prices come from. Their clients are imported only when a request is made."""

from quantbandit.data.sources.base import Source
from quantbandit.data.sources.tushare import Tushare
from quantbandit.data.sources.yahoo import Yahoo

# When no source is named, a code goes to the first that suits it.
SOURCES: dict[str, type[Source]] = {
    "tushare": Tushare,
    "yahoo": Yahoo,
}
