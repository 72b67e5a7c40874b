"""Times `explore` until it meets a real regression of ONNX Runtime, over several seeds.

It compares 11_02_12_00 with 11_02_13_00 on the arm backend, given padding and pooling operators and an empty
catalog. Each search stops at the first regression, once that is shrunk. The cases are asked about it only
afterwards.
"""

import argparse
import statistics
import sys
from collections.abc import Iterator
from dataclasses import replace

from benchmarks.figures import Figure, main
from tidl_regress.catalog import Catalog, load_catalog
from tidl_regress.explore.random_graphs import Group, Hunt, one_or_two_targets
from tidl_regress.explore.search import Budget, Spent, temporary_runner
from tidl_regress.graphs.cpu import run_on_cpu
from tidl_regress.harness.settings import Settings
from tidl_regress.harness.subject import Subject
from tidl_regress.options import Options
from tidl_regress.results.changes import Change
from tidl_regress.sweep.causes import KnownCauses, operators_of

OPERATORS = ["AveragePool", "GlobalAveragePool", "MaxPool", "Pad"]
LIMIT_SECONDS = 120


def stop_at_a_regression(group: Group) -> None:
    if group.contrast.change is Change.REGRESSED:
        raise Spent


def seconds_to_rediscover(seed: int) -> float:
    budget = Budget(sys.maxsize, LIMIT_SECONDS)
    backend, selection = Settings(["11_02_12_00", "11_02_13_00"], backend="arm").resolve()
    with temporary_runner(backend) as runner:
        hunt = Hunt(one_or_two_targets(selection, backend), runner, KnownCauses(Catalog()), Options())
        found = hunt.search(OPERATORS, budget, seed, stop_at_a_regression)
        seconds = budget.elapsed
        group = next((each for each in found.groups if each.contrast.change is Change.REGRESSED), None)
        if group is None:
            print(f"{seed:4}  none in {found.graphs} graphs")
            return float("inf")
        explained = replace(hunt, causes=KnownCauses(load_catalog())).compare(
            Subject(group.job, run_on_cpu(group.job.model, group.job.inputs))
        )
    cases = ", ".join(each.case.id for each in explained.cases)
    what = f"{' > '.join(operators_of(group.job))}: {group.contrast.outcomes[-1].kind}, {cases or 'no case'}"
    print(f"{seed:4}{group.first_seen:9.1f}{seconds:10.1f}{found.graphs:8}  {what}", flush=True)
    return seconds


def figures(seeds: int) -> Iterator[Figure]:
    print("seed   met, s shrunk, s  graphs")
    times = [seconds_to_rediscover(seed) for seed in range(seeds)]
    yield Figure("until shrunk, median", f"{statistics.median(times):.1f} s")
    longest = max(times)
    yield Figure(
        "until shrunk, longest", f"{longest:.1f} s", f"at most {LIMIT_SECONDS} s", longest <= LIMIT_SECONDS
    )


def options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--seeds", type=int, default=8)


if __name__ == "__main__":
    main(figures, options=options)
