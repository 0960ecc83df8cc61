"""The manual's examples and the notebooks run, and its links lead somewhere."""

import re
import shlex
import shutil
from pathlib import Path

import nbformat
import pytest
from matplotlib import pyplot
from nbclient import NotebookClient

import quantbandit as qb

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
BLOCK = re.compile(r"(?<!<!-- not run -->\n)^```(python|sh)\n(.*?)^```", re.MULTILINE | re.DOTALL)
by_name = {"ids": lambda path: path.name}


@pytest.fixture
def checkout(tmp_path, monkeypatch):
    for folder in ("strategies", "backtests"):
        shutil.copytree(ROOT / folder, tmp_path / folder)
    monkeypatch.chdir(tmp_path)
    yield tmp_path
    pyplot.close("all")


@pytest.mark.parametrize("page", [page for page in PAGES if BLOCK.search(page.read_text("utf-8"))], **by_name)
def test_a_pages_examples_run(page, checkout, cli):
    scope = {"__name__": "__main__"}
    for language, code in BLOCK.findall(page.read_text("utf-8")):
        if language == "python":
            exec(compile(code, page.name, "exec"), scope)
            continue
        for line in code.replace("\\\n", " ").splitlines():
            program, *words = shlex.split(line, comments=True)
            assert program == "quantbandit", f"Mark the block with {line!r} as not run"
            status, _, err = cli(*words)
            assert status == 0, f"{line}: {err}"


@pytest.mark.parametrize("page", PAGES, **by_name)
def test_a_pages_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_every_page_and_every_public_name_is_listed():
    readme, api = (ROOT / "README.md").read_text("utf-8"), (ROOT / "docs/api.md").read_text("utf-8")
    assert [page.name for page in PAGES[1:] if f"docs/{page.name}" not in readme] == []
    assert [name for name in qb.__all__ if not re.search(rf"`(qb\.)?{name}\b", api)] == []


@pytest.mark.parametrize("file", sorted(ROOT.glob("backtests/*.ipynb")), **by_name)
def test_a_notebook_runs_and_draws(file, tmp_path, monkeypatch):
    monkeypatch.delenv("MPLBACKEND")
    notebook = nbformat.read(file, as_version=4)
    cells = [cell for cell in notebook.cells if cell.cell_type == "code"]
    assert sum(cell.source.count('"demo"') for cell in cells) == 1
    NotebookClient(notebook, timeout=300, resources={"metadata": {"path": tmp_path}}).execute()
    assert any("image/png" in output.get("data", {}) for cell in cells for output in cell.outputs)
