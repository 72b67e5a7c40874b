import math
from functools import cache, partial
from pathlib import Path
from typing import Annotated

import typer

from tidl_regress.cli import run_options as shared
from tidl_regress.cli.commands import CaseFolders, new_app, open_catalog, remark
from tidl_regress.errors import UserError
from tidl_regress.text import printable

app = new_app()


@app.command()
def reduce(
    model: Annotated[Path, typer.Argument(metavar="MODEL", help="An ONNX file, which stays as it is.")],
    output: Annotated[Path, typer.Option("--output", "-o", metavar="FILE", help="The toy to write.")],
    check: Annotated[
        str | None,
        typer.Option(metavar="'CMD {}'", help="Exits non-zero on a model that fails; {} is its path."),
    ] = None,
    sdk: Annotated[
        str | None, typer.Option(metavar="RELEASE", help="Keep the failure that this shows.")
    ] = None,
    soc: Annotated[str | None, typer.Option(metavar="SOC", help="The SoC that goes with --sdk.")] = None,
    backend: shared.BackendName = "auto",
    flow: Annotated[str | None, typer.Option(metavar="FLOW", help="onnxrt (default) or tidlrt.")] = None,
    board: shared.Board = None,
    tools_python: shared.ToolsPython = None,
    no_planner: shared.NoPlanner = False,
    parent: shared.Parent = None,
    inputs: shared.Inputs = None,
    shapes: shared.Shapes = None,
    bits: shared.Bits = None,
    options: shared.CompileOptions = None,
    optimiser: shared.Optimiser = False,
    limit: shared.Limit = None,
    timeout: shared.Timeout = None,
    start: Annotated[
        list[str] | None, typer.Option(metavar="NODE", help="A node to try first, as `diagnose` names it.")
    ] = None,
    max_checks: Annotated[int | None, typer.Option(min=2, metavar="N", help="Stop after N checks.")] = None,
    max_seconds: shared.MaxSeconds = None,
    tries: Annotated[
        int, typer.Option(min=1, metavar="N", help="For a failure that comes and goes: a pass takes N runs.")
    ] = 1,
    keep_weights: Annotated[
        bool, typer.Option("--keep-weights", help="Write real weights and inputs, if the failure needs them.")
    ] = False,
    keep_names: Annotated[
        bool, typer.Option("--keep-names", help="Write real names, if the failure needs them.")
    ] = False,
    bundle: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Also write a folder for a forum post.")
    ] = None,
    cases: CaseFolders = None,
) -> None:
    """Shrink a failing model to a toy that can be shared.

    Give either --sdk and --soc, or --check. Exits 1 if it has no toy that is private and fails every time.
    """
    from tidl_regress.harness.models import ModelOptions
    from tidl_regress.harness.settings import Settings, time_limit
    from tidl_regress.reduce import CheckBudget
    from tidl_regress.reduce.session import ReduceRequest, carry_out

    if (check is None) == (sdk is None):
        raise UserError("Say what fails: give either --sdk and --soc, or --check 'CMD {}'.")
    for_a_backend = (soc, flow, board, tools_python, parent, bits, options, limit)
    if check is not None and (
        optimiser or no_planner or backend != "auto" or any(each is not None for each in for_a_backend)
    ):
        raise UserError("With --check your command does the compiling. Options for that go with --sdk.")
    request = ReduceRequest(
        model,
        output,
        ModelOptions(inputs or (), shapes or (), bits, options or (), optimiser, limit),
        Settings(
            [sdk or ""],
            [soc] if soc else [],
            backend,
            time_limit(timeout),
            tools_python,
            parent,
            board,
            no_planner,
        ),
        command=check,
        flows=[flow] if flow else [],
        budget=CheckBudget(max_checks or math.inf, time_limit(max_seconds, "--max-seconds", math.inf), tries),
        bundle=bundle,
        keep_weights=keep_weights,
        keep_names=keep_names,
        cases=cases or (),
        start=start or (),
    )
    catalog = cache(partial(open_catalog, cases))
    if cases:
        catalog()  # a mistyped folder is reported now, and not after the search
    raise typer.Exit(
        carry_out(request, catalog, lambda line: print(printable(line)), lambda line: remark([line]))
    )
