"""Clocks and tables."""

import json
import os
import shutil
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import jax

from jaxpedseg.results.folder import mask_path
from jaxpedseg.runtime.program import compiler_options

# A child's peak starts from its parent's, so each command gets a small parent of its own.
_WATCHER = """
import os, resource, subprocess, sys, time
start, first = time.perf_counter(), 0
child = subprocess.Popen(sys.argv[2:], stdout=subprocess.DEVNULL)
while not first and child.poll() is None:
    time.sleep(0.01)
    first = os.path.exists(sys.argv[1]) and time.perf_counter() - start
if child.wait():
    sys.exit(child.returncode)
seconds, peak = time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss
print([seconds, first or seconds, peak * (1 if sys.platform == "darwin" else 1024) / 1e9])
"""


class Run(NamedTuple):
    seconds: float
    first_frame: float
    """Seconds until the first mask is on the disk."""
    gigabytes: float
    """The peak of resident memory."""


def watch(command: list, output: Path, **environment: str) -> Run:
    """Run a command whose last argument is to be its result folder."""
    shutil.rmtree(output, ignore_errors=True)
    line = [sys.executable, "-c", _WATCHER, mask_path(output, 1), *command, output]
    return Run(*answer(line, **environment))


def answer(command: list, **environment: str) -> Any:
    """The JSON that a command prints. Its chatter is shown only if it fails."""
    done = subprocess.run(command, env=os.environ | environment, capture_output=True, text=True)
    if done.returncode:
        sys.exit(done.stderr)
    return json.loads(done.stdout)


def jaxpedseg(*arguments: object, output: Path, **environment: str) -> Run:
    command = [sys.executable, "-m", "jaxpedseg", *map(str, arguments), "-o"]
    return watch(command, output, **environment)


def seconds(work: Callable[[], Any]) -> float:
    start = time.perf_counter()
    jax.block_until_ready(work())
    return time.perf_counter() - start


def best(work: Callable[[], Any], repeats: int = 5) -> float:
    return min(seconds(work) for _ in range(repeats))


def compiled(function: Callable, *arguments: Any, **options: Any) -> tuple[Callable, float]:
    """As the driver would compile it, and the seconds that tracing and compiling took."""
    start = time.perf_counter()
    jitted = jax.jit(function, compiler_options=compiler_options(), **options)
    return jitted.lower(*arguments).compile(), time.perf_counter() - start


def timed(function: Callable, *arguments: Any, repeats: int = 5) -> tuple[float, float]:
    """Seconds for the best call with the arguments on the device, and seconds to compile."""
    arguments = jax.device_put(arguments)
    program, compiling = compiled(function, *arguments)
    return best(lambda: program(*arguments), repeats), compiling


def table(*headings: str) -> None:
    print("\n| " + " | ".join(headings) + " |\n" + "|---" * len(headings) + "|", flush=True)


def row(*cells: object) -> None:
    print("| " + " | ".join(map(_shown, cells)) + " |", flush=True)


def ratio(peer: float | None, own: float) -> str:
    return f"{peer / own:.1f}x" if peer else ""


def _shown(cell: object) -> str:
    if isinstance(cell, float):
        return f"{cell:,.0f}" if cell >= 100 else f"{cell:.3g}"
    return "" if cell is None else str(cell)
