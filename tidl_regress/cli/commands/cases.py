from collections.abc import Sequence
from typing import Annotated

import typer

from tidl_regress.cli.commands import AsJson, CaseFolders, leave_out, new_app, open_catalog, remark, show
from tidl_regress.targets import Target, select_targets
from tidl_regress.targets.names import every_target, with_unlisted

app = new_app()


@app.command()
def cases(
    words: Annotated[
        list[str] | None,
        typer.Argument(metavar="[CASE | WORD...]", help="An id or tracker id to show, or words to look for."),
    ] = None,
    sdk: Annotated[
        list[str] | None, typer.Option(metavar="RELEASES", help="Known to affect this release or SDK.")
    ] = None,
    soc: Annotated[list[str] | None, typer.Option(metavar="SOCS", help="Known to affect this SoC.")] = None,
    kind: Annotated[list[str] | None, typer.Option(metavar="NAME", help="defect, limit or setup.")] = None,
    symptom: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Such as crash, fallback or wrong-output.")
    ] = None,
    operator: Annotated[
        list[str] | None, typer.Option(metavar="TYPE", help="An ONNX operator, such as Conv.")
    ] = None,
    flow: Annotated[
        list[str] | None, typer.Option(metavar="FLOWS", help="onnxrt, tidlrt, tflite or tvm.")
    ] = None,
    possible: Annotated[bool, typer.Option("--possible", help="Also those that may apply there.")] = False,
    as_json: AsJson = False,
    folders: CaseFolders = None,
) -> None:
    """List the known issues, or show one. Each filter may be repeated, or take a comma-separated list."""
    from tidl_regress.backends.tidl.installs import Registry
    from tidl_regress.catalog import describe
    from tidl_regress.catalog.export import as_json_list
    from tidl_regress.catalog.query import Query

    query = Query.typed(words or (), kind or (), symptom or (), operator or (), flow or ())
    targets: Sequence[Target] = ()
    if sdk:
        selection = select_targets(sdk, soc or (), with_unlisted(sdk, Registry.load().releases()))
        remark(selection.notes)
        targets = selection.targets
    elif soc:
        targets = every_target(soc, Registry.load().releases())
    catalog = open_catalog(folders, query.words if len(query.words) == 1 else ())
    if named := query.named_case(catalog):
        show(as_json_list([named]) if as_json else describe.page(named, query.statuses(named, targets)))
        return
    found = query.search(catalog, targets, possible=possible, of_every_release=bool(sdk))
    leave_out(found.broken)
    remark(query.unknown_ids(catalog))
    show(as_json_list(found.listed) if as_json else describe.listing(found.listed))
    remark(describe.unlisted(found))
