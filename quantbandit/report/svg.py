"""A chart as SVG for the page: drawn about as wide as a phone, so that its text is never shrunk to fit."""

import re
from io import StringIO

from matplotlib.figure import Figure

from quantbandit.analysis.study import Study
from quantbandit.report import style
from quantbandit.report.charts import Canvas, Chart

SETTINGS = {"svg.fonttype": "none", "svg.hashsalt": "quantbandit", "path.simplify_threshold": 0.35}

# In points. The figure has room to spare around the axes, and the SVG's view box cuts it to what is used.
_WIDTH, _HEIGHT, _ROW, _SPARE = 300, 165, 15, 1000
_LETTER = 0.62 * style.FONT_SIZE
_TAG = re.compile(r"<[^>]*>\s*")
_FINE_DIGITS = re.compile(r"(?<=\.\d)\d+")


def svg(chart: Chart, study: Study, strategies: list[str], number: int) -> str:
    """The drawing inside an `<svg>` element; `number` keeps its ids apart from other charts'."""
    figure = Figure(figsize=(_WIDTH / 72, _SPARE / 72), dpi=72, frameon=False)
    ax = figure.add_axes((0.05, 0.5, 0.95, 0.1))
    canvas = Canvas(style.axes(ax), study, strategies)
    chart.draw(canvas)
    ax.set_title("", loc="left", y=1)
    canvas.legend()

    ticks = ax.yaxis.get_major_formatter().format_ticks(list(ax.yaxis.get_majorticklocs()))
    left = 10 + _LETTER * max(map(len, ticks), default=0) + 15 * bool(ax.get_ylabel())
    height = _ROW * (canvas.rows + 1) if canvas.rows else _HEIGHT
    ax.set_position((left / _WIDTH, 1 - (height + 6) / _SPARE, 1 - (left + 12) / _WIDTH, height / _SPARE))
    # Labels in fixed places spare matplotlib from measuring every tick twice more.
    ax.xaxis.set_label_coords(0.5, -20 / height)
    ax.yaxis.set_label_coords((13 - left) / (_WIDTH - left - 12), 0.5)
    figure.savefig(text := StringIO(), format="svg")
    legend = ax.get_legend()
    bottom = (
        _SPARE - legend.get_window_extent().y0 + 4 if legend else height + 26 + 14 * bool(ax.get_xlabel())
    )

    drawing = text.getvalue()
    drawing = drawing[drawing.index('<g id="figure_1">') : drawing.rindex("</svg>")]
    drawing = _TAG.sub(lambda tag: _compact(tag[0].rstrip(), number), drawing)
    return f'viewBox="0 0 {_WIDTH} {bottom:.0f}">{drawing}'


def _compact(tag: str, number: int) -> str:
    """A tag without needless digits, and with ids of this chart's own."""
    if tag.startswith("<g id="):
        return "<g>"
    tag = re.sub(r' d="[^"]*"', lambda path: " ".join(["", *_FINE_DIGITS.sub("", path[0]).split()]), tag)
    return re.sub(r'( id="|href="#|url\(#)', rf"\1c{number}", tag)
