"""The charts of a run. To add one, write a function under `@chart` in one of these modules."""

from quantbandit.report.charts import curves, luck, periods, tails, trading
from quantbandit.report.charts.canvas import CHARTS, Canvas, Chart

__all__ = ["CHARTS", "Canvas", "Chart", "curves", "luck", "periods", "tails", "trading"]
