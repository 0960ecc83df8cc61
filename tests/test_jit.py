"""Compiled code is cached, never stale, and never another process's."""

import os
import subprocess
import sys

PARENT = """
import numpy as np
class Parent:
    def add(self, amount):
        self.total += {factor} * amount
        return self.total
"""
CHILD = """
import logging, sys
from quantbandit._jit import bound, compiled, kernel, mirror
from parent import Parent

@compiled
class Counter(Parent):
    def __init__(self):
        self.total = 0.5

def twice(counter, amount):
    counter.add(amount)
    return counter.add(amount)

def main():
    logging.basicConfig(level=logging.INFO)
    amount = eval(sys.argv[1])
    print(bound(mirror(Counter()), twice, amount)(amount))
"""


def start(folder, amount, before=""):
    command = [sys.executable, "-B", "-c", f"{before}\nimport child; child.main()", amount]
    environment = {name: value for name, value in os.environ.items() if name != "NUMBA_CACHE_DIR"}
    pipe = subprocess.PIPE
    return subprocess.Popen(command, cwd=folder, env=environment, stdout=pipe, stderr=pipe, text=True)


def outcome(process):
    out, err = process.communicate()
    assert process.returncode == 0, err
    return float(out), "Compiling" in err


def write(folder, factor=1):
    (folder / "parent.py").write_text(PARENT.format(factor=factor))
    (folder / "child.py").write_text(CHILD)


def test_first_runs_at_once_share_a_cache_that_sees_an_edit_in_another_file(tmp_path):
    write(tmp_path)
    together = [start(tmp_path, "1"), start(tmp_path, "0.25")]
    assert [outcome(process) for process in together] == [(2.5, True), (1.0, True)]
    assert [outcome(start(tmp_path, amount)) for amount in ("1", "0.25")] == [(2.5, False), (1.0, False)]
    write(tmp_path, factor=10)
    assert outcome(start(tmp_path, "1")) == (20.5, True)


def test_it_runs_where_nothing_can_be_written(tmp_path):
    write(tmp_path)
    read_only = "import tempfile\ndef refuse(**where): raise PermissionError\ntempfile.TemporaryFile = refuse"
    assert outcome(start(tmp_path, "1", read_only))[0] == 2.5
    assert not list(tmp_path.rglob("*.nbc"))
