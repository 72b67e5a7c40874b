import sys
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, NamedTuple

import typer
import typer.core

from tidl_regress.cli.commands import AsJson, CaseFolders, leave_out, new_app, remark
from tidl_regress.errors import UserError
from tidl_regress.text import printable

if TYPE_CHECKING:
    from tidl_regress.targets import Target
    from tidl_regress.triage import Index

app = new_app()

_STANDARD_INPUT = "-"


class _QuickToStart(typer.core.TyperCommand):
    """typer imports pydantic to convert arguments, which doubles the run. File names need no converting."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        logs = [argument for argument in args if argument != "--json"]
        if any(name.startswith("-") for name in logs):
            return super().parse_args(ctx, args)
        ctx.params = {"logs": logs, "as_json": "--json" in args, "cases": None, "sdk": None, "soc": None}
        return []


class _Answer(NamedTuple):
    content: dict[str, Any]
    lines: Iterator[str]
    status: int = 0


@app.command(cls=_QuickToStart)
def triage(
    logs: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[LOG | FOLDER]...", help="Logs, or folders of artifacts. Standard input, if none or -."
        ),
    ] = None,
    sdk: Annotated[
        str | None, typer.Option(metavar="RELEASE", help="The release or SDK of the log, or of the board.")
    ] = None,
    soc: Annotated[
        str | None, typer.Option("--soc", metavar="SOC", help="The SoC of the log, or of the board.")
    ] = None,
    as_json: AsJson = False,
    cases: CaseFolders = None,
) -> None:
    """Name the known issues in a log, or check a folder of compiled artifacts.

    Exits 0 whether or not a case matches, and 1 for artifacts that are incomplete or do not fit the board.
    """
    import json

    from tidl_regress.triage import load_index

    names, index = logs or [_STANDARD_INPUT], None
    release, soc, target = _named(sdk, soc) if sdk or soc else (None, None, None)
    answers = []
    for name in names:
        if (is_log := name == _STANDARD_INPUT or not Path(name).is_dir()) and not index:
            index = load_index(cases or ())
            leave_out(index.broken)
        try:
            if not is_log and (release or soc) and not target:
                raise UserError(f"{name}: to ask about a board, give both --sdk and --soc.")
            answers.append(_of_log(name, index, release, soc) if is_log else _of_folder(name, target))
        except UserError as error:
            remark([f"tidl-regress: {error}"])
    if answers and as_json:
        print(json.dumps([answer.content for answer in answers], indent=1))
    elif answers:
        print(*("\n".join(map(printable, answer.lines)) for answer in answers), sep="\n\n")
    raise typer.Exit(max(answer.status for answer in answers) if len(answers) == len(names) else 2)


def _named(sdk: str | None, soc: str | None) -> tuple[str | None, str | None, "Target | None"]:
    """The release and the SoC as the table spells them, and the target if both are given."""
    from tidl_regress.targets import find_release, find_soc, select_targets
    from tidl_regress.targets.names import with_unlisted

    known = with_unlisted([sdk or ""])
    if not (sdk and soc):
        return sdk and find_release(sdk, known).id, soc and find_soc(soc).name, None
    selection = select_targets([sdk], [soc], known)
    target, *others = selection.targets
    if others:
        raise UserError("Name one release and one SoC.")
    remark(note for note in selection.notes if "ONNX Runtime" not in note)
    return target.release.id, target.soc.name, target


def _of_log(name: str, index: "Index | None", release: str | None, soc: str | None) -> _Answer:
    from tidl_regress.triage import render, triage

    result = triage(_read(name), index, release=release, soc=soc)
    return _Answer(render.as_json(name, result), render.as_lines(name, result))


def _of_folder(name: str, board: "Target | None") -> _Answer:
    from tidl_regress.triage.artifacts import read_artifacts
    from tidl_regress.triage.board_fit import board_fit
    from tidl_regress.triage.render_artifacts import as_json, as_lines

    artifacts = read_artifacts(Path(name))
    fit = board_fit(artifacts, board) if board else None
    is_unfit = bool(artifacts.problems or (fit and fit.answer == "no"))
    return _Answer(as_json(name, artifacts, fit), as_lines(name, artifacts, fit), int(is_unfit))


def _read(name: str) -> str:
    from tidl_regress.logs.pasted import read_log, read_log_stream

    if name != _STANDARD_INPUT:
        return read_log(Path(name))
    if sys.stdin.isatty():
        remark(["Paste the log, then press Ctrl-D."])
    return read_log_stream(sys.stdin.buffer, "Standard input")
