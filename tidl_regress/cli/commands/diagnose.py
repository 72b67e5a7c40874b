import shlex
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from tidl_regress.cli import run_options as shared
from tidl_regress.cli.commands import AsJson, CaseFolders, new_app, open_catalog, remark, show
from tidl_regress.errors import UserError

app = new_app()


@app.command()
def diagnose(
    model: Annotated[Path, typer.Argument(metavar="MODEL", help="An ONNX file, which stays as it is.")],
    sdk: Annotated[str, typer.Option(metavar="RELEASE", help="The release that gets it wrong.")],
    soc: Annotated[str | None, typer.Option("--soc", metavar="SOC", help="The SoC to compile for.")] = None,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="FILE", help="Also write an HTML page.")
    ] = None,
    as_json: AsJson = False,
    backend: shared.BackendName = "auto",
    flow: shared.FlowName = "onnxrt",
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
    no_cache: shared.NoCache = False,
    cases: CaseFolders = None,
) -> None:
    """Find the layers that make a model's outputs wrong, the cause, and the way out.

    Exits 1 unless the model is healthy.
    """
    import json

    from tidl_regress import diagnose as job
    from tidl_regress.diagnose import report
    from tidl_regress.files import write_whole
    from tidl_regress.harness.models import SEEDED, ModelOptions, model_subject
    from tidl_regress.harness.runner import Runner
    from tidl_regress.harness.settings import Settings, choose_flows, time_limit
    from tidl_regress.triage import load_index

    typed = ModelOptions(inputs or (), shapes or (), bits, options or (), optimiser, limit)
    if output:
        typed.guard([model], cases or (), tools_python).file("-o", output)
    socs = [soc] if soc else []
    settings = Settings([sdk], socs, backend, time_limit(timeout), tools_python, parent, None, no_planner)
    chosen, selection = settings.resolve()
    flows = choose_flows([flow], chosen)
    if len(selection.targets) != 1 or len(flows) != 1:
        raise UserError("A model is diagnosed for one release, one SoC and one flow. Name one of each.")
    if not chosen.origin.has_c7x:
        raise UserError("The arm backend has no layers to trace.", "`tidl-regress reduce` finds its defects.")
    catalog, subject, target = (
        open_catalog(cases),
        model_subject(model, typed, flows[0]),
        selection.targets[0],
    )
    remark([*selection.notes, *[f"Note: {SEEDED}."] * (not inputs)])
    with Runner(chosen, use_cache=not no_cache) as runner:
        found = job.diagnose(subject, runner, target, catalog, lambda doing: remark([doing]))

    def reduce(nodes: Sequence[str], width: int) -> str:
        is_as_given = width == subject.job.options.bits
        valued: dict[str, Sequence[object]] = {
            "--sdk": [sdk],
            "--soc": [target.soc.name],
            "--flow": [flow] * (flow != "onnxrt"),
            "--tools-python": [tools_python],
            "--parent": [parent],
            "--inputs": typed.inputs,
            "--shape": typed.shapes,
            "--bits": [width],
            "--option": [
                each for each in typed.options if is_as_given or "bit" not in each.partition("=")[0]
            ],
            "--limit": [limit] * is_as_given,
            "--start": nodes,
        }
        words = [
            word for flag, values in valued.items() for each in values if each for word in (flag, str(each))
        ]
        words += ["--optimiser"] * optimiser + ["--no-planner"] * no_planner
        return shlex.join(["tidl-regress", "reduce", str(model), "-o", "toy.onnx", *words])

    index = partial(load_index, cases or ())
    summary, findings = report.summary(found, str(model)), list(report.findings(found, reduce, index))
    if as_json:
        print(json.dumps(report.as_json(found, str(model), reduce, index), indent=1))
    else:
        show([*summary, "", report.headline(found), *[""] * bool(findings), *report.as_lines(findings)])
    if output:
        from tidl_regress.diagnose.page import page

        write_whole(output, page(found, model.name, summary, findings))
        remark([f"Wrote {output}."])
    raise typer.Exit(int(found.conclusion is not job.Conclusion.HEALTHY))
