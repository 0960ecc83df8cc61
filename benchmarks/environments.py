"""Run a script of `benchmarks/peers/` in a virtual environment of its own, on one thread."""

from __future__ import annotations

import hashlib
import json
import os
import shutil
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from filelock import FileLock

HERE = Path(__file__).parent
ONE_THREAD = {
    **{f"{library}_NUM_THREADS": "1" for library in ("OMP", "OPENBLAS", "MKL", "NUMBA", "RAYON")},
    "XLA_FLAGS": "--xla_cpu_multi_thread_eigen=false intra_op_parallelism_threads=1",
}


def run_peer(script: str, requirements: Sequence[str], *arguments: object) -> Any:
    """The JSON that `peers/<script>` prints on its last line, run with only `requirements` installed.

    With no requirements it runs in this environment, which times quantbandit on the same terms.
    """
    python = environment(requirements) if requirements else sys.executable
    command = [python, HERE / "peers" / script, *map(str, arguments)]
    done = subprocess.run(command, env=os.environ | ONE_THREAD, stdout=subprocess.PIPE, text=True, check=True)
    return json.loads(done.stdout.splitlines()[-1])


def environment(requirements: Sequence[str]) -> Path:
    """The interpreter of an environment with these requirements, made under `.peers/` on first use."""
    key = hashlib.sha256(f"{sys.version}{sorted(requirements)}".encode()).hexdigest()[:12]
    folder = HERE / ".peers" / key
    python = folder / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
    ready = folder / "requirements.txt"
    folder.parent.mkdir(exist_ok=True)
    with FileLock(folder.with_suffix(".lock")):
        if not ready.exists():
            print(f"Installing {' '.join(requirements)}", file=sys.stderr)
            uv = shutil.which("uv")
            bare = ["--without-pip"] if uv else []
            install = [uv, "pip", "install", "--python", python] if uv else [python, "-m", "pip", "install"]
            subprocess.run([sys.executable, "-m", "venv", "--clear", *bare, folder], check=True)
            subprocess.run([*install, "--quiet", *requirements], check=True)
            ready.write_text("\n".join(requirements))
    return python
