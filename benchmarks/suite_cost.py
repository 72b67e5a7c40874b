"""What an item of `pytest --sdk` costs on the embedded backend, start-up included, beside a fresh process.

An item that ran is one that was not skipped. It is charged its share of the skipped ones too.
"""

import statistics
import sys
from collections.abc import Iterator
from contextlib import chdir
from functools import partial
from pathlib import Path

from benchmarks import timing
from benchmarks.figures import Figure, main, ratio
from benchmarks.fresh_process import healthy_jobs, in_fresh_process
from benchmarks.made_inputs import SDK, SOC
from tidl_regress.results.report import RunReport
from tidl_regress.targets import RELEASES

CHECKOUT = Path(__file__).parent.parent


def suite(*arguments: str) -> tuple[timing.Cost, int, int]:
    """With the number of items, and of those that ran."""
    report = Path("run.json").absolute()
    with chdir(CHECKOUT):
        cost = timing.python(
            "-m", "pytest", "-p", "no:cacheprovider", "--report", report, *arguments, by_the_clock=True
        )
    results = RunReport.read(report).results
    return cost, len(results), sum(result.outcome is not None for result in results)


def figures() -> Iterator[Figure]:
    fresh = statistics.median(
        timing.seconds(partial(in_fresh_process, Path(sys.executable), job, Path(f"toy_{index}").absolute()))
        for index, job in enumerate(healthy_jobs()[::4])
    )
    yield Figure("a toy in a fresh process", f"{1000 * fresh:7.1f} ms")

    cost, items, ran = suite("--sdk", SDK)
    yield Figure(f"pytest --sdk {SDK}", cost)
    for what, number in (f"each of {items:,} items", items), (f"each of {ran:,} that ran", ran):
        each = cost.seconds / number
        yield ratio(f"  {what:30}{1000 * each:9.1f} ms", each / fresh, "a fresh process", at_most=0.2)

    releases = [release.id for release in RELEASES.values() if SOC in release.served]
    many, many_items, _ = suite("--sdk", ",".join(releases), "--soc", SOC)
    yield Figure(f"{len(releases)} releases on {SOC}", many)
    each = many.seconds / many_items
    what = f"  {f'each of {many_items:,} items':30}{1000 * each:9.1f} ms"
    yield ratio(what, each / (cost.seconds / items), "an item of one release", at_most=1.5)


if __name__ == "__main__":
    main(figures)
