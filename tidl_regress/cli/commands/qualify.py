from __future__ import annotations

import traceback
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from tidl_regress.cli import run_options as run
from tidl_regress.cli.commands import AsJson, CaseFolders, new_app
from tidl_regress.errors import FORESEEN, UserError
from tidl_regress.text import printable

if TYPE_CHECKING:
    from tidl_regress.destinations import Destinations
    from tidl_regress.qualify.qualification import Qualification

app = new_app()

_SIDE = "A release, or a saved report of one. Repeat it to merge reports."
_SUFFIXES = (".html", ".md", ".json")


@app.command()
def qualify(
    baseline: Annotated[list[str], typer.Option(metavar="RELEASE|FILE", help=_SIDE)],
    candidate: Annotated[list[str], typer.Option(metavar="RELEASE|FILE", help=_SIDE)],
    named: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[CASE | RUN.json]...",
            help="Only these cases. With saved reports, both releases are read from them and nothing is run.",
        ),
    ] = None,
    outputs: Annotated[
        list[Path] | None,
        typer.Option("--output", "-o", metavar="FILE", help="Also write it as .html, .md or .json."),
    ] = None,
    as_json: AsJson = False,
    report: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write what was run, for `record` or as a baseline.")
    ] = None,
    socs: run.Socs = None,
    backend: run.BackendName = "auto",
    flows: run.Flows = None,
    board: run.Board = None,
    baseline_board: Annotated[
        str | None,
        typer.Option(metavar="USER@HOST", help="The baseline's board; --board is the candidate's."),
    ] = None,
    cases: CaseFolders = None,
    sweep: run.WithSweep = False,
    ops: run.SweepOperators = None,
    seconds: run.SweepSeconds = None,
    models: run.Models = None,
    inputs: run.Inputs = None,
    shapes: run.Shapes = None,
    bits: run.Bits = None,
    options: run.CompileOptions = None,
    optimiser: run.Optimiser = False,
    limit: run.Limit = None,
    jobs: run.Jobs = None,
    timeout: run.Timeout = None,
    no_cache: run.NoCache = False,
    tools_python: run.ToolsPython = None,
    no_planner: run.NoPlanner = False,
    parent: run.Parent = None,
) -> None:
    """Say what a candidate release broke and fixed, against a baseline.

    Exits 0 only when nothing got worse, 1 when something did, and 2 when it could not tell.
    """
    from tidl_regress.catalog import load_catalog
    from tidl_regress.cli.progress import ProgressLine
    from tidl_regress.files import write_whole
    from tidl_regress.harness.models import ModelOptions
    from tidl_regress.harness.settings import Settings
    from tidl_regress.qualify.run import QualifyRequest, qualify
    from tidl_regress.qualify.runner_pool import Work, chosen_cases
    from tidl_regress.qualify.side_results import is_report
    from tidl_regress.qualify.text import terminal_lines
    from tidl_regress.sweep.request import requested_sweep, stage_timeout

    saved = [Path(name) for name in named or () if is_report(name)]
    names = [name for name in named or () if not is_report(name)]
    sides = [Path(name) for name in (*baseline, *candidate) if is_report(name)]
    if report and (saved or all(any(map(is_report, side)) for side in (baseline, candidate))):
        raise UserError("Both sides are saved, so --report has no run to write. Did you mean --output?")
    known = load_catalog(cases or (), may_be_empty=False)
    swept, names = requested_sweep(sweep, names, ops or (), seconds, known, cases or ())
    catalog = chosen_cases(known, names, bool(models or swept))
    typed = ModelOptions(inputs or (), shapes or (), bits, options or (), optimiser, limit)
    _check_outputs(
        outputs or (), report, typed.guard(models or (), cases or (), *saved, *sides, tools_python)
    )
    request = QualifyRequest(
        baseline,
        candidate,
        Settings(
            (),
            socs or (),
            backend,
            stage_timeout(timeout, sweep, bool(models)),
            tools_python,
            parent,
            board,
            no_planner,
        ),
        Work(catalog, models or (), typed, flows or (), not no_cache, jobs, ProgressLine(), swept),
        saved,
        [] if not names or "cases" in names else list(catalog.cases),
        baseline_board,
    )
    with own_faults_are_no_verdict():
        answer = qualify(request)
        found = answer.qualification
        for path in outputs or ():
            write_whole(path, _render(found, path.suffix.lower()))
        if report:
            answer.run.write(report)
        print(_render(found, ".json") if as_json else "\n".join(map(printable, terminal_lines(found))))
    raise typer.Exit(found.exit_status)


@contextmanager
def own_faults_are_no_verdict() -> Iterator[None]:
    """Python would exit with 1, which here is a verdict on the release."""
    try:
        yield
    except FORESEEN:
        raise
    except Exception:
        traceback.print_exc()
        raise typer.Exit(2) from None


def _check_outputs(outputs: Sequence[Path], report: Path | None, guard: Destinations) -> None:
    for path in outputs:
        if path.suffix.lower() not in _SUFFIXES:
            raise UserError(f"--output: {path} must end in one of {', '.join(_SUFFIXES)}.")
        guard.file("--output", path)
    if report:
        guard.file("--report", report)


def _render(qualification: Qualification, suffix: str) -> str:
    if suffix == ".html":
        from tidl_regress.qualify.page import html

        return html(qualification)
    from tidl_regress.qualify.text import markdown

    return markdown(qualification) if suffix == ".md" else qualification.model_dump_json(indent=1)
