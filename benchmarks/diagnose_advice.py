"""Compiles the advice of `diagnose`, and compares it with trying one layer at a time at 16 bits.

It needs TIDL. Each MODEL loses accuracy at 8 bits, and has its inputs in an .npz file of the same name.
The peer compiles once for each layer, and ranks them by the squared error that they save for their MACs.
It then bisects for the fewest of the best that meet the limit. Both get the same --option.
"""

import argparse
from bisect import bisect_left
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks import real_tools
from benchmarks.figures import Figure, absolute, main, ratio
from tidl_regress.backends.base import Run
from tidl_regress.catalog import Catalog, load_catalog
from tidl_regress.diagnose import diagnose
from tidl_regress.diagnose.compiled import Compiled
from tidl_regress.diagnose.mixed_precision import Lists, MixedPrecision
from tidl_regress.harness.models import ModelOptions, model_subject
from tidl_regress.options import OptionValue
from tidl_regress.outcome import Kind


def run_with(given: Compiled, changes: Mapping[str, OptionValue]) -> Run:
    job = replace(given.subject.job, options=given.options.updated(changes))
    return given.runner.run(job, given.target).run


def result(
    what: str, given: Compiled, changes: Mapping[str, OptionValue], macs: float, target: str
) -> Figure:
    outcome = given.subject.assess(run_with(given, changes))
    said = f"{outcome.error:.2g}" if outcome.error else outcome.kind
    return Figure(
        what,
        f"error {said}, {macs:.0%} of the MACs at 16 bits",
        target,
        not target or outcome.kind is Kind.OK,
    )


def one_layer_at_a_time(given: Compiled, catalog: Catalog) -> tuple[Figure, int]:
    """With its compiles. Like `diagnose`, it keeps clear of the layers that fail between two widths."""
    mixed, tried = MixedPrecision(given, given.options, catalog), set[Lists]()

    def listing(names: Sequence[str]) -> Lists:
        return mixed.made_safe(Lists(frozenset(names)))

    def run(names: Sequence[str]) -> Run:
        tried.add(listing(names))
        return run_with(given, mixed.options(listing(names)))

    def squares(names: Sequence[str]) -> float:
        pairs = zip(run(names).outputs, given.subject.reference, strict=False)
        errors = [
            np.square(got[x].ravel() - due[x].ravel()).mean() / due[x].var()
            for got, due in pairs
            for x in due
        ]
        return float(np.mean(errors or np.inf))

    worth = {
        x: (squares([]) - squares([x])) / (mixed.share_of_macs(listing([x])) + 1e-3) for x in mixed.names
    }
    ranked = sorted(worth, key=lambda name: -worth[name])
    count = bisect_left(
        range(len(ranked)), True, key=lambda n: given.subject.assess(run(ranked[:n])).kind is Kind.OK
    )
    lists = listing(ranked[:count])
    return result("  one layer at a time", given, mixed.options(lists), mixed.share_of_macs(lists), ""), len(
        tried
    )


def figures(models: Sequence[Path], option: Sequence[str], no_peer: bool, **tools: Any) -> Iterator[Figure]:
    catalog, (runner, target) = load_catalog(), real_tools.open_tools(**tools)
    with runner:
        for model in models:
            subject = model_subject(model, ModelOptions([model.with_suffix(".npz")], options=option))
            found = diagnose(subject, runner, target, catalog)
            yield Figure(
                model.stem, f"{found.conclusion}: {found.given.outcome}", "advice", bool(found.advice)
            )
            for advice in found.advice:
                kinds = ", ".join(name.rpartition(":")[2].partition("_16bit")[0] for name in advice.options)
                yield result(f"  {kinds}", found.given, advice.options, advice.wide_macs, "within the limit")
            if not no_peer:
                figure, compiles = one_layer_at_a_time(found.given, catalog)
                yield figure
                yield ratio("  compiles", found.compiles / compiles, f"the peer's {compiles}", at_most=0.1)


def options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("models", type=absolute, nargs="+", metavar="MODEL")
    parser.add_argument("--option", action="append", default=[], metavar="KEY=VALUE")
    parser.add_argument("--no-peer", action="store_true", help="It takes a compile for each layer")
    real_tools.add_options(parser)


if __name__ == "__main__":
    main(figures, options=options)
