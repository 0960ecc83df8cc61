"""The report: one HTML file that loads nothing."""

import re
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from itertools import count
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined, Template
from markupsafe import Markup
from matplotlib import style as matplotlib_style

from quantbandit._files import replacing
from quantbandit._version import __version__
from quantbandit.analysis.activity import typical_seed
from quantbandit.analysis.bootstrap import MIN_DAYS
from quantbandit.analysis.study import MOST_SEEDS, Study
from quantbandit.report import sheets, style, svg, table
from quantbandit.report.charts import CHARTS
from quantbandit.report.command import Repeat
from quantbandit.report.targets import Where, check_page
from quantbandit.returns import findings
from quantbandit.strategies import BENCHMARK


def write(where: Where, study: Study, repeat: Repeat) -> Path:
    """Write the report, whole or not at all."""
    check_page(where)
    path, page = Path(where).expanduser(), render(study, repeat)
    path.parent.mkdir(parents=True, exist_ok=True)
    with replacing(path.resolve()) as scratch:
        scratch.write_text(page, encoding="utf-8", errors="replace")
    return path


def render(study: Study, repeat: Repeat) -> str:
    """The report's HTML."""
    run, market, numbers = study.run, study.board.market, count(1)

    def charts(section: str, strategy: str | None = None) -> list[dict[str, Any]]:
        names = [strategy] if strategy else list(run.tracks)
        return [
            {"chart": chart, "drawing": Markup(svg.svg(chart, study, names, next(numbers)))}
            for chart in CHARTS.values()
            if chart.section == section
        ]

    study.summary, study.verdict.skilled  # noqa: B018  # imports and compiles all that the thread needs
    with matplotlib_style.context(["default", svg.SETTINGS]), ThreadPoolExecutor(1) as pool:
        # The tests over all seeds free the GIL, so they run while the charts that need none are drawn.
        significance = pool.submit(lambda: study.significance)
        drawn = {section: charts(section) for section in ("paths", "periods", "trading", "fits")}
        strategies = {
            name: (charts("strategy", name), typical_seed(study.sample, name)) for name in run.tracks
        }
        significance.result()
        drawn["luck"] = charts("luck")
        renamed = sheets.renamed(study)

    return _template().render(
        study=study,
        market=market,
        title=table.title(run),
        notes=table.notes(run),
        colours=style.colours(run.tracks),
        charts=drawn,
        strategies=strategies,
        sheets=sheets,
        is_short=len(study.board.days) < MIN_DAYS,
        ranking=_ranking(study),
        fits=findings(study.fits),
        renamed=renamed,
        sampled=MOST_SEEDS if study.board.settings.seeds > MOST_SEEDS else 0,
        repeat=repeat,
        version=__version__,
    )


@cache
def _template() -> Template:
    environment = Environment(
        loader=FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["minus"] = lambda text: re.sub(r"(?<![^ (])-(?=\d)", "−", text)
    return environment.get_template("page.html")


def _ranking(study: Study) -> str:
    """Whether the table's order means anything."""
    kept = study.significance["in_confidence_set"].drop(BENCHMARK)
    best = list(kept.index[kept])
    if len(kept) == 1 or len(study.board.days) < MIN_DAYS:
        return ""
    if kept.all():
        return "The ranking means little: on this history, any of these strategies could be the best."
    if len(best) == 1:
        return f"{best[0]} leads the other strategies by more than luck would; lower costs alone can do that."
    return f"Only part of the ranking holds: any of {', '.join(best)} could be the best of these strategies."
