from collections.abc import Sequence
from typing import Annotated

import typer

from tidl_regress.cli.commands import AsJson, CaseFolders, leave_out, new_app, open_catalog, remark, show
from tidl_regress.errors import UserError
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
    before: Annotated[
        str | None, typer.Option("--from", metavar="RELEASE", help="Compare this release or SDK with --to.")
    ] = None,
    after: Annotated[
        str | None, typer.Option("--to", metavar="RELEASE", help="The release or SDK to move to.")
    ] = None,
    as_json: AsJson = False,
    folders: CaseFolders = None,
) -> None:
    """List the known issues, show one, or compare two releases.

    Each filter may be repeated, or take a comma-separated list.
    """
    from tidl_regress.backends.tidl.installs import Registry
    from tidl_regress.catalog import describe
    from tidl_regress.catalog.export import as_json_list, upgrade_as_json
    from tidl_regress.catalog.query import Query

    query = Query.typed(words or (), kind or (), symptom or (), operator or (), flow or ())
    if before is not None or after is not None:
        ends = _ends(before, after, soc or (), sdk)
        upgrade = query.compare(open_catalog(folders, quickly=True), *ends)
        leave_out(upgrade.broken)
        show(upgrade_as_json(upgrade) if as_json else describe.comparison(upgrade, possible=possible))
        return
    targets: Sequence[Target] = ()
    if sdk:
        selection = select_targets(sdk, soc or (), with_unlisted(sdk, Registry.load().releases()))
        remark(selection.notes)
        targets = selection.targets
    elif soc:
        targets = every_target(soc, Registry.load().releases())
    catalog = open_catalog(folders, query.words if len(query.words) == 1 else (), quickly=True)
    if named := query.named_case(catalog):
        show(
            as_json_list([named])
            if as_json
            else describe.page(named, query.statuses(catalog, named, targets))
        )
        return
    found = query.search(catalog, targets, possible=possible, of_every_release=bool(sdk))
    leave_out(found.broken)
    remark(query.unknown_ids(catalog))
    show(as_json_list(found.listed) if as_json else describe.listing(found.listed))
    remark(describe.unlisted(found))


def _ends(before: str | None, after: str | None, socs: Sequence[str], sdk: object) -> list[Target]:
    from tidl_regress.backends.tidl.installs import Registry

    example = "For example: tidl-regress cases --from 9.2 --to 11.0 --soc TDA4VL"
    if sdk or not (before and after and socs):
        raise UserError("A comparison takes --from, --to and --soc, and no --sdk.", example)
    known = with_unlisted([before, after], Registry.load().releases())
    selections = [select_targets([name], socs, known) for name in (before, after)]
    if any(len(selection.targets) > 1 for selection in selections):
        raise UserError("A comparison is of one release with another, on one SoC.", example)
    remark(dict.fromkeys(note for selection in selections for note in selection.notes))
    return [selection.targets[0] for selection in selections]
