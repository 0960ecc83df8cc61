"""The `quantbandit` command: thin wrappers over the Python API.

Command modules import the library inside their functions, so that `--help` loads neither pandas nor numba.
"""

import atexit
import gc
import os
import sys
from typing import Annotated

import typer

from quantbandit._version import __version__
from quantbandit.cli import backtest, data, fit, pick, report, reproduce, sweep
from quantbandit.cli.output import messages
from quantbandit.errors import QuantbanditError

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
app.command()(backtest.backtest)
app.command()(fit.fit)
app.add_typer(data.app, name="data")
app.command()(reproduce.reproduce)
app.command()(report.report)
app.command()(sweep.sweep)
app.command()(pick.pick)


def _show_version(asked: bool) -> None:
    if asked:
        print(f"quantbandit {__version__}")
        raise typer.Exit


@app.callback()
def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    """Bandit strategies on Shenzhen stocks, under the exchange's rules.

    Start with `quantbandit backtest`, which runs on a simulated market and needs no data.
    """


def main(arguments: list[str] | None = None) -> None:
    """Run the command. Bad input and failed reads or writes end in one message and exit status 1."""
    if arguments is None:  # a process of its own: spare it walks through the libraries' million objects
        gc.set_threshold(50_000)
        atexit.register(gc.freeze)
    words = _spread_prices(sys.argv[1:] if arguments is None else arguments)
    try:
        with messages():
            app(words, prog_name="quantbandit", obj=words)
    except BrokenPipeError:  # the reader has gone; Python must not try the pipe again as it exits
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(1)
    except (QuantbanditError, OSError) as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(1)


def _spread_prices(arguments: list[str]) -> list[str]:
    """Repeat `--prices` before each path that follows it, so that `--prices *.csv` works."""
    spread: list[str] = []
    for word in arguments:
        if spread[-2:-1] == ["--prices"] and not word.startswith("-") and not word.endswith(".toml"):
            spread.append("--prices")
        spread.append(word)
    return spread
