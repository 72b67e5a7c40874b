"""CPU time and peak memory of a command, or of a call of the Python API, in a fresh process."""

import shlex
import shutil
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

TRIES = 5
ENOUGH_SECONDS = 2
"""No further try starts after this long."""

_STOPWATCH = Path(__file__).with_name("stopwatch.py")


class Cost(NamedTuple):
    seconds: float
    megabytes: float

    def __str__(self) -> str:
        return f"{self.seconds:7.3f} s {self.megabytes:5.0f} MB"


def python(*arguments: object, clear: str = "", by_the_clock: bool = False) -> Cost:
    """`clear` is a folder to remove before each try."""
    return _best(["program", sys.executable, *map(str, arguments)], clear, by_the_clock)


def command(line: str, *, clear: str = "") -> Cost:
    """What follows `tidl-regress`."""
    return python("-m", "tidl_regress", *shlex.split(line), clear=clear)


def call(setup: str, statement: str) -> Cost:
    """Of the statement alone."""
    return _best(["statement", setup, statement], clear="")


def seconds(work: Callable[[], object]) -> float:
    """Once, in this process."""
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def _best(arguments: list[str], clear: str, by_the_clock: bool = False) -> Cost:
    """Other work on the machine only ever adds time, so the quickest try is the truest."""
    costs: list[Cost] = []
    while len(costs) < TRIES and sum(cost.seconds for cost in costs) < ENOUGH_SECONDS:
        if clear:
            shutil.rmtree(clear, ignore_errors=True)
        ended = subprocess.run(
            [sys.executable, "-P", _STOPWATCH, *arguments], capture_output=True, text=True, errors="replace"
        )
        if ended.returncode or "Traceback (most recent call last)" in ended.stderr:
            sys.exit(f"{shlex.join(arguments[1:])} failed:\n{ended.stderr[-2000:]}")
        wall, cpu, megabytes = map(float, ended.stdout.split())
        costs.append(Cost(wall if by_the_clock else cpu, megabytes))
    return min(costs)
