"""The limits on what is read. Thirty years of every A-share are under half of each."""

from quantbandit.errors import QuantbanditError

MAX_BYTES = 4 * 2**30  # all the files of one call together, once unzipped
MAX_CELLS = 500_000_000  # rows x columns of one table
MAX_GRID = 100_000_000  # days x codes
_SMALL_GRID, _SPARSEST = 5_000_000, 50  # a larger grid needs a row for one cell in this many


class Budget:
    """The bytes that one call may still read."""

    def __init__(self) -> None:
        self.left = MAX_BYTES

    def spend(self, label: str, size: int) -> None:
        """Count `size` more bytes, and refuse if they are too many."""
        self.left -= size
        if self.left < 0:
            raise QuantbanditError(
                f"{label} takes the input past the size limit of {MAX_BYTES / 2**30:g} GB, measured after "
                "unzipping. Read fewer stocks, years or columns."
            )


def check_cells(label: str, rows: int, columns: int, cost: int = 1) -> None:
    """Refuse a table that is too large, empty cells included. `cost` is the weight of one cell."""
    if rows * columns * cost > MAX_CELLS:
        raise QuantbanditError(
            f"{label} spans {rows:,} rows and {columns:,} columns, past the size limit of "
            f"{MAX_CELLS // cost:,} cells. Delete what is not needed."
        )


def check_grid(label: str, days: int, codes: int, rows: int) -> None:
    """Refuse a market that is too large, or far larger than the table that it comes from."""
    limit = min(MAX_GRID, max(_SMALL_GRID, _SPARSEST * rows))
    if days * codes > limit:
        raise QuantbanditError(
            f"{label} has {days:,} days and {codes:,} codes, past the size limit of {limit:,} days x codes "
            f"for {rows:,} rows. Check the code and date columns, or read fewer stocks."
        )
