from pathlib import Path
from typing import Annotated

import typer

from tidl_regress.cli.commands import CaseFolders, new_app, show
from tidl_regress.cli.commands.scan import Ignore, MaxArmNodes, MaxSubgraphs, open_scanners
from tidl_regress.cli.run_options import (
    Bits,
    CompileOptions,
    FlowName,
    NoPlanner,
    Optimiser,
    Shapes,
    Timeout,
    ToolsPython,
)
from tidl_regress.errors import UserError

app = new_app()


@app.command()
def fix(
    model: Annotated[Path, typer.Argument(metavar="MODEL", help="An ONNX file, which stays as it is.")],
    output: Annotated[Path, typer.Option("--output", "-o", metavar="FILE", help="The file to write.")],
    sdk: Annotated[list[str], typer.Option(metavar="RELEASE", help="A release or SDK.")],
    soc: Annotated[list[str], typer.Option(metavar="SOC", help="A SoC.")],
    bits: Bits = None,
    shapes: Shapes = None,
    options: CompileOptions = None,
    optimiser: Optimiser = False,
    flow: FlowName = "onnxrt",
    ignore: Ignore = None,
    inexact: Annotated[
        bool, typer.Option("--inexact", help="Also apply rewrites that change the numbers.")
    ] = False,
    max_arm_nodes: MaxArmNodes = None,
    max_subgraphs: MaxSubgraphs = None,
    no_run: Annotated[bool, typer.Option("--no-run", help="Do not compile and run the result.")] = False,
    inputs: Annotated[
        Path | None,
        typer.Option(metavar="FILE", exists=True, help="Inputs for that run, as .npz (default: seeded)."),
    ] = None,
    timeout: Timeout = None,
    tools_python: ToolsPython = None,
    no_planner: NoPlanner = False,
    cases: CaseFolders = None,
) -> None:
    """Rewrite a model to avoid its known issues, and to offload all of it.

    The result is checked on the CPU, and run with TIDL if tools are set up. Exits 1 if its scan or run fails.
    """
    from tidl_regress.graphs.load import parse_shape
    from tidl_regress.scan.confirmation import RunRequest
    from tidl_regress.scan.gate import Gate
    from tidl_regress.scan.network import Network
    from tidl_regress.scan.repair import repair
    from tidl_regress.scan.report import fix_lines

    scanner, *others = open_scanners(
        sdk, soc, bits, options, optimiser, flow, ignore, cases, Gate(max_arm_nodes, max_subgraphs)
    )
    if others:
        raise UserError("A model is rewritten for one release and one SoC. Name one of each.")
    network = Network.read(model, dict(map(parse_shape, shapes or ())))
    run = None if no_run else RunRequest(inputs, timeout, tools_python, no_planner)
    result = repair(network, output, scanner, inexact=inexact, run=run)
    show(fix_lines(result))
    raise typer.Exit(1 if result.blocked else 0)
