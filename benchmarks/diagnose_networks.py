"""Runs `diagnose` on real networks, and then the `reduce` command that it prints, as a user would.

It needs TIDL. Each MODEL has its inputs in an .npz file of the same name. MODEL:CASE has that case's defect
at the nodes that its trigger finds; `fix --ignore CASE` makes such a model. A MODEL alone is healthy.
"""

import argparse
import json
import re
import shlex
import statistics
import subprocess
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

import onnx

from benchmarks import real_tools
from benchmarks.figures import Figure, absolute, count, main
from tidl_regress.catalog import load_catalog
from tidl_regress.graphs.nodes import label
from tidl_regress.graphs.view import view
from tidl_regress.harness.models import ModelOptions, model_subject
from tidl_regress.options import Config
from tidl_regress.targets import find_target

MOST_NODES, MOST_COMPILES = 3, 8


def command(*words: object) -> subprocess.CompletedProcess[str]:
    argv = [sys.executable, "-m", "tidl_regress", *map(str, words)]
    return subprocess.run(argv, capture_output=True, text=True, check=False)


def checks_of(reduce: str) -> tuple[float, str]:
    """Until the toy is small and private, and the result in words. Later checks shrink and repeat it."""
    ended = command(*shlex.split(reduce)[1:])
    private = re.findall(r"check (\d+) +making it private +(\d+) node", ended.stderr)
    if ended.returncode or not private or int(private[-1][1]) > MOST_NODES:
        return float("inf"), (ended.stdout or ended.stderr).strip()
    toy = ", ".join(node.op_type for node in onnx.load("toy.onnx").graph.node)
    in_all = len(re.findall(r"^check \d+", ended.stderr, re.M))
    failure = re.search(r"^Observed.*?: (.*?\))", ended.stdout, re.M)
    return int(private[-1][0]), f"{toy}; {in_all} checks in all; {failure and failure[1]}"


def figures(
    models: Sequence[Path],
    option: Sequence[str],
    tools: Path,
    tools_python: Path,
    sdk: str,
    soc: str,
    no_planner: bool,
) -> Iterator[Figure]:
    planner = ["--no-planner"] * no_planner
    command(
        "tools", "add", sdk, tools, "--soc", soc, "--tools-python", tools_python, *planner
    ).check_returncode()
    flags = ["--sdk", sdk, "--soc", soc, *(f"--option={each}" for each in option), "--json"]
    catalog, right, compiles = load_catalog(), list[bool](), list[float]()
    for given in models:
        name, _, case = given.name.partition(":")
        model = given.with_name(name)
        found = json.loads(command("diagnose", model, "--inputs", model.with_suffix(".npz"), *flags).stdout)
        blamed = [{*each["nodes"], *each["neighbours"]} for each in found["defects"]]
        if not case:
            said = f"{found['conclusion']}, error {found['outcome']['error']} {blamed or ''}"
            yield Figure(model.stem, said, "no defect", found["conclusion"] in {"healthy", "quantisation"})
            continue
        job = model_subject(model, ModelOptions(options=option)).job
        fired = catalog.cases[case].suspects(
            view(job.model).graph, Config(find_target(sdk, soc), job.options)
        )
        faulty = set(map(label, fired))
        missed, others = faulty.difference(*blamed), [each for each in blamed if faulty.isdisjoint(each)]
        right.append(bool(faulty) and not missed and not others)
        yield Figure(model.stem, f"{len(faulty - missed)} of {len(faulty)} nodes; others: {others or 'none'}")
        checks, said = checks_of(found["defects"][0]["reduce"]) if blamed else (float("inf"), "no defect")
        compiles.append(found["compiles"] + checks)
        yield Figure("  compiles to a private toy", f"{compiles[-1]}: {said}")
    if right:
        yield count(
            "networks with every faulty node named, and no other", sum(right), len(right), at_least=0.95
        )
        median = statistics.median(compiles)
        yield Figure(
            "median compiles to a private toy", median, f"at most {MOST_COMPILES}", median <= MOST_COMPILES
        )


def options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("models", type=absolute, nargs="+", metavar="MODEL[:CASE]")
    parser.add_argument("--option", action="append", default=[], metavar="KEY=VALUE")
    real_tools.add_options(parser)


if __name__ == "__main__":
    main(figures, options=options)
