from __future__ import annotations

import sys
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from tidl_regress.cli.commands import CaseFolders, new_app, open_catalog, remark, show
from tidl_regress.cli.run_options import (
    BackendName,
    Bits,
    CompileOptions,
    FlowName,
    MaxSeconds,
    NoPlanner,
    Parent,
    Socs,
    Timeout,
    ToolsPython,
)
from tidl_regress.errors import UserError

if TYPE_CHECKING:
    from tidl_regress.explore.random_graphs import Hunt
    from tidl_regress.explore.search import Budget
    from tidl_regress.harness.runner import Runner
    from tidl_regress.harness.trials import CaseTrial

app = new_app()

TOYS, GRAPHS = 100, 1000
INTERRUPTED = 130


@app.command()
def explore(
    sdk: Annotated[list[str], typer.Option(metavar="RELEASES", help="With no CASE, one or two.")],
    name: Annotated[str | None, typer.Argument(metavar="[CASE]", help="The case whose toy to vary.")] = None,
    socs: Socs = None,
    backend: BackendName = "auto",
    ops: Annotated[
        list[str] | None, typer.Option(metavar="OPERATORS", help="Build graphs of these (default: all).")
    ] = None,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="DIR", help="Save the new graphs here.")
    ] = None,
    bits: Bits = None,
    options: CompileOptions = None,
    flow: FlowName = "onnxrt",
    budget: Annotated[
        int | None, typer.Option(metavar="N", help=f"Run at most {TOYS} toys a variant, or {GRAPHS} graphs.")
    ] = None,
    seconds: MaxSeconds = None,
    seed: Annotated[int, typer.Option(metavar="N", help="Another seed gives another search.")] = 0,
    cases: CaseFolders = None,
    timeout: Timeout = None,
    tools_python: ToolsPython = None,
    no_planner: NoPlanner = False,
    parent: Parent = None,
) -> None:
    """Search for where a case starts to fail, or for new failures.

    With a CASE it varies that toy. With none it runs random graphs on one release, or compares two.
    Exits 1 if the case's trigger is wrong, if one release has a new failure, or if the newer of two is worse.
    """
    from tidl_regress.catalog import Catalog
    from tidl_regress.destinations import Destinations
    from tidl_regress.explore.random_graphs import Hunt, one_or_two_targets
    from tidl_regress.explore.search import Budget, temporary_runner
    from tidl_regress.generate import choose_operators
    from tidl_regress.harness.models import ModelOptions
    from tidl_regress.harness.settings import Settings, choose_flows, time_limit
    from tidl_regress.harness.trials import plan
    from tidl_regress.sweep.causes import KnownCauses

    if name and (ops or output or bits or options):
        raise UserError(
            "--ops, -o, --bits and --option are for random graphs. A case says how it is compiled."
        )
    if output:
        Destinations().folder("-o", output)
    limit = Budget((TOYS if name else GRAPHS) if budget is None else budget, seconds, _count_up)
    chosen, selection = Settings(
        sdk, socs or (), backend, time_limit(timeout), tools_python, parent, no_planner=no_planner
    ).resolve()
    one_flow, *other_flows = choose_flows([flow], chosen)
    if other_flows:
        raise UserError("explore takes one flow at a time.")
    catalog = open_catalog(cases, [name] if name else [])
    remark(selection.notes)
    _show([chosen.origin.scope])
    with temporary_runner(chosen) as runner:
        if name:
            case = catalog.find(name)
            trials = plan(Catalog({case.id: case}), selection, [one_flow])
            if not chosen.origin.has_c7x:  # where the SoC makes no difference
                trials = list({(each.variant.name, each.target.release): each for each in trials}.values())
            failed = _vary(trials, runner, limit, seed)
        else:
            compiled = ModelOptions(bits=bits, options=options or ()).compile_options(one_flow)
            hunt = Hunt(one_or_two_targets(selection, chosen), runner, KnownCauses(catalog), compiled)
            failed = _hunt(hunt, choose_operators(ops or ()), limit, seed, output)
    if limit.is_over:
        _show([f"Stopped early: {'interrupted' if limit.interrupted else 'out of time'}."])
    raise typer.Exit(INTERRUPTED if limit.interrupted else int(failed))


def _vary(trials: list[CaseTrial], runner: Runner, budget: Budget, seed: int) -> bool:
    from tidl_regress.explore.around_case import survey
    from tidl_regress.explore.report import survey_lines

    surveys = []
    for trial in trials:
        if not budget.is_over:
            surveys.append(survey(trial, runner, budget, seed))
            _show(survey_lines(surveys[-1]))
    if not any(each.samples for each in surveys) and not budget.interrupted:
        raise UserError("No toy was run." if trials else "No variant of the case is for that SoC.")
    return any(each.trigger_is_wrong for each in surveys)


def _hunt(hunt: Hunt, operators: list[str], budget: Budget, seed: int, output: Path | None) -> bool:
    from tidl_regress.explore import report
    from tidl_regress.sweep.causes import save_piece

    targets = " against ".join(map(str, hunt.targets))
    _show([f"{targets}, on the {hunt.runner.backend.origin} backend, seed {seed}"])
    found = hunt.search(operators, budget, seed, lambda group: _status(f"Found {report.title(group)}\n"))
    for group in found.groups:
        _show(["", *report.group_lines(found, group)])
        if output and group.is_new:
            _show([f"  Saved. To make a case: {save_piece(group.job, output)}"])
    if not found.graphs and not budget.interrupted:
        raise UserError("No graph was run.")
    _show(["", report.totals(found)])
    return any(group.is_worse for group in found.groups)


def _show(lines: Iterable[str]) -> None:
    _status("")
    show(lines)


def _count_up(used: int) -> None:
    _status(f"{used} run")


def _status(text: str) -> None:
    if sys.stderr.isatty():
        print(f"\r\x1b[K{text}", end="", file=sys.stderr, flush=True)
