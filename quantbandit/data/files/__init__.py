"""Reading the files that people have.

`prices` runs the pipeline: `sources` and `text` open anything as a `sheet`; `layout` and `rows` find its
table by the names in `columns`; `bars` reads it with `dates` and `numbers`; `checks` and `turnover` vet it;
`merge` joins the sheets; and `adjust` makes the market. `lists` reads lists of stocks with the same parts.
"""

from quantbandit.data.files.dates import parse_dates
from quantbandit.data.files.lists import read_table
from quantbandit.data.files.prices import read_prices

__all__ = ["parse_dates", "read_prices", "read_table"]
