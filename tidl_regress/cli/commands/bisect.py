from typing import Annotated

import typer

from tidl_regress.cli import run_options as run
from tidl_regress.cli.commands import AsJson, CaseFolders, new_app
from tidl_regress.cli.commands.qualify import own_faults_are_no_verdict
from tidl_regress.errors import UserError
from tidl_regress.text import printable

app = new_app()


@app.command()
def bisect(
    good: Annotated[str, typer.Option(metavar="RELEASE", help="A release on which it works.")],
    bad: Annotated[str, typer.Option(metavar="RELEASE", help="An older or newer one on which it is worse.")],
    case: Annotated[str | None, typer.Argument(metavar="[CASE]", help="By id or tracker id.")] = None,
    as_json: AsJson = False,
    socs: run.Socs = None,
    backend: run.BackendName = "auto",
    flows: run.Flows = None,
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
    """Find the release that broke or fixed a case or a model.

    Exits 0 for one release, 1 when skipped releases leave a range, and 2 when it could not tell.
    """
    from tidl_regress.catalog import load_catalog
    from tidl_regress.cli.progress import ProgressLine
    from tidl_regress.harness.models import ModelOptions
    from tidl_regress.harness.settings import Settings
    from tidl_regress.qualify.bisect import bisect
    from tidl_regress.qualify.runner_pool import Work, chosen_cases
    from tidl_regress.qualify.text import bisection_lines
    from tidl_regress.sweep.request import requested_sweep, stage_timeout

    if not (case or models or sweep):
        raise UserError("Name a case, or give --model or --sweep.")
    known = load_catalog(cases or (), may_be_empty=False)
    swept, names = requested_sweep(sweep, [case] if case else [], ops or (), seconds, known, cases or ())
    catalog = chosen_cases(known, names, bool(models or swept))
    typed = ModelOptions(inputs or (), shapes or (), bits, options or (), optimiser, limit)
    settings = Settings(
        (),
        socs or (),
        backend,
        stage_timeout(timeout, sweep, bool(models)),
        tools_python,
        parent,
        no_planner=no_planner,
    )
    work = Work(catalog, models or (), typed, flows or (), not no_cache, jobs, ProgressLine(), swept)
    with own_faults_are_no_verdict():
        found = bisect(good, bad, settings, work)
    print(found.model_dump_json(indent=1) if as_json else "\n".join(map(printable, bisection_lines(found))))
    raise typer.Exit(found.exit_status)
