import os
import socket
from pathlib import Path
from typing import NamedTuple

import pytest
from hypothesis import HealthCheck, settings

os.environ["YF_DISABLE_CURL_CFFI"] = "1"  # curl_cffi would connect where the guard below cannot see
os.environ["MPLBACKEND"] = "Agg"

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    max_examples=30,
    database=None,
    suppress_health_check=[HealthCheck.too_slow, HealthCheck.function_scoped_fixture],
)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def isolated(tmp_path_factory, monkeypatch):
    """Give every test an empty cache, no token, and no host but loopback."""
    monkeypatch.setenv("QUANTBANDIT_DATA", str(tmp_path_factory.mktemp("cache")))
    monkeypatch.setenv("HOME", str(tmp_path_factory.mktemp("home")))
    for name in ("TUSHARE_TOKEN", "TS_TOKEN"):
        monkeypatch.delenv(name, raising=False)
    resolve = socket.getaddrinfo

    def loopback_only(host, *args, **kwargs):
        if host not in (None, "", "localhost", "127.0.0.1", "::1"):
            pytest.fail(f"A test asked for the outside host {host}")
        return resolve(host, *args, **kwargs)

    monkeypatch.setattr(socket, "getaddrinfo", loopback_only)


@pytest.fixture(scope="session")
def real_data():
    """The folder of real prices, which the project may not redistribute."""
    folder = os.environ.get("QUANTBANDIT_TEST_DATA")
    if not folder or not Path(folder).is_dir():
        pytest.skip("QUANTBANDIT_TEST_DATA names no folder")
    return Path(folder).resolve()


class Outcome(NamedTuple):
    status: int
    out: str
    err: str


@pytest.fixture
def cli(capsys):
    """Run the command in this process: `cli("backtest", "--seeds", 2)`."""
    from quantbandit.cli import main

    def run(*arguments):
        with pytest.raises(SystemExit) as stop:
            main([str(argument) for argument in arguments])
        return Outcome(stop.value.code or 0, *capsys.readouterr())

    return run
