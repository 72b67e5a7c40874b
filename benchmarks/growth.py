"""Time and memory of each command and of the Python API, up to ten times the usual input.

Each is measured at three sizes. Its growth is the cost of one more unit between the larger two, over that
between the smaller two, so start-up does not flatter it: 1 is linear.
"""

import argparse
from collections.abc import Callable, Iterator, Sequence
from functools import partial

from benchmarks import made_inputs, timing
from benchmarks.figures import Figure, main
from benchmarks.made_inputs import CHECK, SDK, SOC, TARGET
from benchmarks.timing import Cost
from tidl_regress.catalog import load_catalog

MOST_GROWTH = 2
NOISE = 0.1
"""A rise of less than this share of the smallest cost cannot be measured, and counts as this much."""

Work = Callable[[str], Cost]


def command(line: str, clear: str = "") -> Work:
    return lambda given: timing.command(line.replace("INPUT", given), clear=clear)


def call(setup: str, statement: str) -> Work:
    return lambda given: timing.call(*(code.replace("INPUT", repr(given)) for code in (setup, statement)))


def growth(sizes: Sequence[int], costs: Sequence[float]) -> float:
    early = max(costs[1] - costs[0], NOISE * costs[0], 1e-9) / (sizes[1] - sizes[0])
    return (costs[2] - costs[1]) / (sizes[2] - sizes[1]) / early


def series(
    unit: str, sizes: Sequence[int], make: Callable[[int], str], works: dict[str, Work]
) -> Iterator[Figure]:
    inputs = [make(size) for size in sizes]
    yield Figure(f"{unit:22}" + "".join(f"{size:20,}" for size in sizes), "  growth of time, memory")
    for name, work in works.items():
        costs = [work(given) for given in inputs]
        in_time, in_memory = (growth(sizes, column) for column in zip(*costs, strict=True))
        yield Figure(
            f"  {name:20}" + "".join(f"{cost!s:>20}" for cost in costs),
            f"{in_time:6.1f}{in_memory:6.1f}",
            f"at most {MOST_GROWTH}",
            max(in_time, in_memory) <= MOST_GROWTH,
        )


def cases() -> Iterator[Figure]:
    packaged, model, log = len(load_catalog().cases), made_inputs.long_network(100), made_inputs.log(20_000)
    works = {
        "run": command(f"run --sdk {SDK} --cases INPUT"),
        "check": command("check --cases INPUT"),
        "site": command("site -o site --cases INPUT", clear="site"),
        "cases --soc all": command("cases --soc all --cases INPUT"),
        "scan": command(f"scan {model} {TARGET} --cases INPUT"),
        "triage": command(f"triage {log} --cases INPUT"),
    }
    return series("cases", (packaged, 2 * packaged, 1200), made_inputs.more_cases, works)


def nodes() -> Iterator[Figure]:
    sizes, api = (10, 1_000, 10_000), "from tidl_regress.scan import fix, scan"
    works = {
        "scan": command(f"scan INPUT {TARGET}"),
        "scan()": call(api, f"scan(INPUT, {SDK!r}, {SOC!r})"),
        "fix": command(f"fix INPUT -o fixed.onnx {TARGET}"),
        "fix()": call(api, f"fix(INPUT, 'fixed.onnx', {SDK!r}, {SOC!r})"),
        "run --model": command(f"run --model INPUT {TARGET}"),
        "reduce": command(f"reduce INPUT -o out/toy.onnx {CHECK}", clear="out"),
    }
    yield from series("nodes in a chain", sizes, made_inputs.long_network, works)
    setup = f"""
import onnx
from tidl_regress.offload import predict
from tidl_regress.graphs.view import view
from tidl_regress.options import Config
from tidl_regress.targets import find_target
model, config = onnx.load(INPUT), Config(find_target({SDK!r}, {SOC!r}))"""
    works = {"scan": works["scan"], "predict()": call(setup, "predict(view(model), config)")}
    yield from series("nodes in a tangle", sizes, made_inputs.tangled_network, works)


def logs() -> Iterator[Figure]:
    sizes = (20_000, 10**7, 10**8)
    setup = (
        "from pathlib import Path; from tidl_regress.triage import load_index, read_log, triage; load_index()"
    )
    works = {"triage": command("triage INPUT"), "triage()": call(setup, "triage(read_log(Path(INPUT)))")}
    yield from series("bytes of log", sizes, made_inputs.log, works)
    on_one_line = partial(made_inputs.log, line_end=" ")
    yield from series("bytes on one line", sizes, on_one_line, {"triage": works["triage"]})


def reports() -> Iterator[Figure]:
    works = {"qualify": command("qualify INPUT -o page.html")}
    return series("results on each side", (20, 1_000, 10_000), made_inputs.saved_reports, works)


PARTS = {part.__name__: part for part in (cases, nodes, logs, reports)}


def figures(only: list[str] | None) -> Iterator[Figure]:
    for name in only or PARTS:
        yield from PARTS[name]()


def options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--only", action="append", choices=PARTS)


if __name__ == "__main__":
    main(figures, options=options)
