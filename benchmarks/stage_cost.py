"""What a stage costs beside a fresh process, and what an unchanged rerun costs beside the first run.

The rerun uses the tests' double, told to take 1 s for each compile, on every case.
"""

import argparse
import shutil
import statistics
import subprocess
import sys
from collections.abc import Iterator
from contextlib import closing
from functools import partial
from pathlib import Path

from benchmarks.figures import Figure, main, ratio
from benchmarks.fresh_process import healthy_jobs, in_fresh_process
from benchmarks.timing import seconds
from tests.double import Double
from tests.support import register
from tidl_regress.backends.arm import ArmBackend, stock_runtime
from tidl_regress.files import cache_home
from tidl_regress.results.report import RunReport
from tidl_regress.targets import find_target

RELEASES = ("11_02_04_00", "11_02_13_00")


def stage(folder: Path) -> Iterator[Figure]:
    jobs = healthy_jobs()
    for release in RELEASES:
        target, forked, fresh = find_target(release, "am68a"), [], []
        python = stock_runtime(target.release.runtime)
        with closing(ArmBackend(60)) as backend:
            once = seconds(partial(backend.tools, target))
            for at, job in enumerate(jobs):
                forked.append(seconds(partial(backend.run, job, target, folder / f"{release}-forked-{at}")))
                fresh.append(
                    seconds(partial(in_fresh_process, python, job, folder / f"{release}-fresh-{at}"))
                )
        own, floor = (1000 * statistics.median(each) for each in (forked, fresh))
        what = f"ONNX Runtime {target.release.runtime}, median of {len(jobs)}: {own:.0f} ms"
        yield ratio(what, own / floor, f"a fresh process of {floor:.0f} ms", at_most=0.2)
        yield ratio("  in all, with the worker's start", (once + sum(forked)) / sum(fresh), "fresh processes")


def rerun(folder: Path) -> Iterator[Figure]:
    register(*(Double(folder / release, release).misbehave(compile_seconds=1) for release in RELEASES))
    commands = {
        "run": ["run", "--sdk", RELEASES[0]],
        "qualify": ["qualify", "--baseline", RELEASES[0], "--candidate", RELEASES[1]],
    }
    for name, arguments in commands.items():
        shutil.rmtree(cache_home(), ignore_errors=True)
        report = folder / f"{name}.json"
        command = [sys.executable, "-m", "tidl_regress", *arguments, "--report", report]
        first, again = (seconds(partial(subprocess.run, command, capture_output=True)) for _ in range(2))
        ran = [result for result in RunReport.read(report).results if result.outcome]
        what = f"{name} again, {sum(result.cached for result in ran)} of {len(ran)} cached: {again:.1f} s"
        yield ratio(what, again / first, f"a first run of {first:.0f} s", at_most=0.1)


PARTS = {"stage": stage, "rerun": rerun}


def figures(only: list[str] | None) -> Iterator[Figure]:
    for name in only or PARTS:
        yield from PARTS[name](Path.cwd())


def options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--only", action="append", choices=PARTS)


if __name__ == "__main__":
    main(figures, options=options)
