from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from tidl_regress.cli.commands import AsJson, CaseFolders, new_app, open_catalog, remark, show
from tidl_regress.cli.run_options import Bits, CompileOptions, FlowName, Optimiser, Shapes
from tidl_regress.errors import UserError
from tidl_regress.garbage import LARGE_SCAN

if TYPE_CHECKING:
    from tidl_regress.scan.gate import Gate
    from tidl_regress.scan.network import Network
    from tidl_regress.scan.scanner import Scanner

app = new_app()

Ignore = Annotated[
    list[str] | None, typer.Option("--ignore", metavar="CASE", help="Accept a case, by its id or tracker id.")
]
MaxArmNodes = Annotated[
    int | None,
    typer.Option("--max-arm-nodes", min=0, metavar="N", help="Exit 1 if more are predicted on Arm."),
]
MaxSubgraphs = Annotated[
    int | None, typer.Option("--max-subgraphs", min=0, metavar="N", help="Exit 1 if more are predicted.")
]


@app.command()
def scan(
    models: Annotated[list[Path], typer.Argument(metavar="MODEL...", help="ONNX files.")],
    sdk: Annotated[
        list[str],
        typer.Option(
            metavar="RELEASES", help="A release or SDK, several, a range such as 9.2..11.0, or all."
        ),
    ],
    soc: Annotated[list[str], typer.Option(metavar="SOCS", help="One SoC, several, or all.")],
    bits: Bits = None,
    shapes: Shapes = None,
    options: CompileOptions = None,
    optimiser: Optimiser = False,
    flow: FlowName = "onnxrt",
    ignore: Ignore = None,
    max_arm_nodes: MaxArmNodes = None,
    max_subgraphs: MaxSubgraphs = None,
    unfold: Annotated[
        bool, typer.Option("--all", help="Unfold possible findings and lists of nodes.")
    ] = False,
    as_json: AsJson = False,
    cases: CaseFolders = None,
) -> None:
    """Find a model's known issues, and predict its offload.

    Exits 1 for a likely defect, a predicted compile error, or too little offload.
    """
    import gc
    import json

    from tidl_regress.graphs.load import parse_shape
    from tidl_regress.scan.gate import Gate
    from tidl_regress.scan.network import Network
    from tidl_regress.targets.names import entries, is_span

    gc.set_threshold(LARGE_SCAN)  # to the end of the process, or putting it back would start a search
    options, resized = _without_input_keys(options or []) if flow.lower() == "tidlrt" else (options, ())
    scanners = open_scanners(
        sdk, soc, bits, options, optimiser, flow, ignore, cases, Gate(max_arm_nodes, max_subgraphs)
    )
    sizes = dict(map(parse_shape, shapes or ()))
    answer = _surveyed if any(map(is_span, entries(sdk))) else _scanned
    done: list[dict[str, Any]] = []
    errors, unused = [], set(sizes)
    for path in models:
        try:
            network = Network.read(path, sizes, shared=len(models) > 1, resized=resized)
            found, lines = answer(network, scanners, unfold)
        except UserError as error:
            errors.append(str(error))
            continue
        unused -= {value.name for value in network.model.graph.input}
        if not as_json:
            show([""] if done else [])
            show(lines)
        done += found
    if as_json and done:
        print(json.dumps(done, indent=1))
    if errors or unused:
        remark(f"tidl-regress: {error}" for error in errors[:-1])
        raise UserError(
            errors[-1] if errors else f"--shape {min(unused)}: none of the models has that input."
        )
    raise typer.Exit(1 if any(each["blocked"] for each in done) else 0)


def _scanned(
    network: Network, scanners: list[Scanner], unfold: bool
) -> tuple[list[dict[str, Any]], Iterable[str]]:
    """As JSON, and as lines."""
    from tidl_regress.scan.report import scan_lines, table_lines

    scans = [scanner.scan(network) for scanner in scanners]
    lines = table_lines(scans) if len(scans) > 1 else scan_lines(scans[0], unfold=unfold)
    return [each.as_json() for each in scans], lines


def _surveyed(
    network: Network, scanners: list[Scanner], unfold: bool
) -> tuple[list[dict[str, Any]], Iterable[str]]:
    from tidl_regress.scan.survey import survey, survey_lines

    prospects = survey(network, scanners)
    return [each.as_json() for each in prospects], survey_lines(prospects)


def _without_input_keys(options: list[str]) -> tuple[list[str], Sequence[Mapping[int, int]]]:
    """The compile options among a config file's keys, and the sizes that it gives the inputs."""
    from tidl_regress.backends.tidl.config_names import ABOUT_FILES, input_sizes
    from tidl_regress.backends.tidl.import_config import AXES
    from tidl_regress.harness.typed_options import parse_option

    typed = dict(map(parse_option, options))
    if idle := sorted(ABOUT_FILES.intersection(typed)):
        remark([f"The scan takes no account of {', '.join(idle)}."])
    return [each for each in options if parse_option(each)[0] not in {*AXES, *idle}], input_sizes(typed)


def open_scanners(
    sdk: list[str],
    soc: list[str],
    bits: int | None,
    options: list[str] | None,
    optimiser: bool,
    flow: str,
    ignore: list[str] | None,
    cases: list[Path] | None,
    gate: Gate,
) -> list[Scanner]:
    """One for each target."""
    from tidl_regress.backends.tidl.installs import Registry
    from tidl_regress.harness.typed_options import compile_options
    from tidl_regress.options import Config
    from tidl_regress.outcome import Flow
    from tidl_regress.scan.scanner import Scanner
    from tidl_regress.targets import select_targets
    from tidl_regress.targets.names import entries, is_span, spanned, with_unlisted

    if flow.lower() not in {Flow.ONNXRT, Flow.TIDLRT}:
        raise UserError(f"--flow takes onnxrt or tidlrt, not {flow!r}.")
    settings = compile_options(options or (), bits, optimiser, Flow(flow.lower()))
    known, named = with_unlisted(sdk, Registry.load().releases()), entries(sdk)
    targets = [target for each in filter(is_span, named) for target in spanned(each, soc, known)]
    if (single := [each for each in named if not is_span(each)]) or not targets:
        selection = select_targets(single, soc, known)
        remark(selection.notes)
        targets += selection.targets
    catalog, accepted = open_catalog(cases, quickly=True), entries(ignore or ())
    return [Scanner(Config(target, settings), catalog, accepted, gate) for target in dict.fromkeys(targets)]
