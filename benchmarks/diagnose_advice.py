"""Compiles the advice of `diagnose`, and compares it with trying one layer at a time at 16 bits.

It needs TIDL. Each MODEL loses accuracy at 8 bits, and has its inputs in an .npz file of the same name.
The peer compiles once for each layer, and ranks them by the squared error that they save for their MACs.
In that order it adds each one that helps, until the limit is met.
"""

import argparse
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks import real_tools
from benchmarks.figures import Figure, absolute, main, ratio
from tidl_regress.backends.base import Run
from tidl_regress.catalog import Catalog, load_catalog
from tidl_regress.diagnose import diagnose
from tidl_regress.diagnose.advice import Changes
from tidl_regress.diagnose.compiled import Compiled
from tidl_regress.diagnose.mixed_precision import Lists, MixedPrecision
from tidl_regress.harness.models import ModelOptions, model_subject
from tidl_regress.options import NAME_LISTS
from tidl_regress.outcome import Kind


def run_with(given: Compiled, changes: Changes) -> Run:
    job = replace(given.subject.job, options=given.options.updated(changes))
    return given.runner.run(job, given.target).run


def result(what: str, given: Compiled, changes: Changes, macs: float, target: str = "") -> Figure:
    outcome = given.subject.assess(run_with(given, changes))
    said = f"{outcome.error:.2g}" if outcome.error else outcome.kind
    is_met = not target or outcome.kind is Kind.OK
    return Figure(what, f"error {said}, {macs:.0%} of the MACs at 16 bits", target, is_met)


def one_layer_at_a_time(given: Compiled, base: Changes, catalog: Catalog) -> tuple[Figure, int]:
    """With its compiles. Like `diagnose`, it keeps clear of the layers that fail between two widths."""
    mixed, runs = MixedPrecision(given, given.options.updated(base), catalog), dict[Lists, Run]()

    def listing(names: Sequence[str]) -> Lists:
        return mixed.made_safe(Lists(frozenset(names)))

    def run(names: Sequence[str]) -> Run:
        if (lists := listing(names)) not in runs:
            runs[lists] = run_with(given, {**base, **mixed.options(lists)})
        return runs[lists]

    def squares(names: Sequence[str]) -> float:
        pairs = zip(run(names).outputs, given.subject.reference, strict=False)
        errors = [
            np.square(got[x].ravel() - due[x].ravel()).mean() / due[x].var()
            for got, due in pairs
            for x in due
        ]
        return float(np.mean(errors or np.inf))

    def worth(name: str) -> float:
        return (squares([]) - squares([name])) / (mixed.share_of_macs(listing([name])) + 1e-3)

    def passes(names: Sequence[str]) -> bool:
        return given.subject.assess(run(names)).kind is Kind.OK

    chosen: list[str] = []
    for name in [] if passes([]) else sorted(mixed.names, key=worth, reverse=True):
        if passes(more := [*chosen, name]) or squares(more) < squares(chosen):
            chosen = more
        if passes(chosen):
            break
    lists = listing(chosen)
    changes = {**base, **mixed.options(lists)}
    return result("  one layer at a time", given, changes, mixed.share_of_macs(lists)), len(runs)


def figures(
    models: Sequence[Path], option: Sequence[str], peer_option: Sequence[str], no_peer: bool, **tools: Any
) -> Iterator[Figure]:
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
            first = found.advice[0].options if found.advice else {}
            if (alone := {name: first[name] for name in first.keys() - NAME_LISTS}) and alone != first:
                yield result("  the first without its lists", found.given, alone, 0)
            if not no_peer:
                figure, compiles = one_layer_at_a_time(
                    found.given, dict(x.split("=") for x in peer_option), catalog
                )
                yield figure
                yield ratio("  compiles", found.compiles / compiles, f"the peer's {compiles}", at_most=0.1)


def options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("models", type=absolute, nargs="+", metavar="MODEL")
    parser.add_argument("--option", action="append", default=[], metavar="KEY=VALUE")
    parser.add_argument("--peer-option", action="append", default=[], metavar="KEY=VALUE")
    parser.add_argument("--no-peer", action="store_true", help="It takes a compile for each layer")
    real_tools.add_options(parser)


if __name__ == "__main__":
    main(figures, options=options)
