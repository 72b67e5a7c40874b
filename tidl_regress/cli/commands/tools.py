from __future__ import annotations

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from tidl_regress.cli.commands import AsJson, new_app, remark, show
from tidl_regress.cli.run_options import NoPlanner, Parent, Socs, Timeout, ToolsPython
from tidl_regress.errors import UserError
from tidl_regress.text import columns

if TYPE_CHECKING:
    from tidl_regress.backends.tidl.installs import Install
    from tidl_regress.targets import Target
    from tidl_regress.tools.doctor import CheckResult
    from tidl_regress.tools.download import DownloadSite
    from tidl_regress.tools.pairing import Fit

app = new_app(help="Find, install, register and check TI's tools.", no_args_is_help=True)

Release = Annotated[str, typer.Argument(metavar="RELEASE", help="A tools release, or a Processor SDK.")]
Soc = Annotated[str, typer.Option("--soc", metavar="SOC", help="A chip, part number or board.")]


@app.command()
def install(
    release: Release,
    socs: Annotated[list[str], typer.Option("--soc", metavar="SOCS", help="One SoC, several, or all.")],
    mirror: Annotated[
        str | None, typer.Option(metavar="URL|DIR", help="Fetch from here, and nothing from TI.")
    ] = None,
    python: Annotated[
        Path | None, typer.Option(metavar="PATH", help="The Python to make the environment from.")
    ] = None,
    sha256: Annotated[str | None, typer.Option(metavar="HEX", help="The checksum of the tarball.")] = None,
    parent: Parent = None,
    force: Annotated[bool, typer.Option("--force", help="Install it again, even if it works.")] = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="List the files, and fetch nothing.")] = False,
) -> None:
    """Fetch a release's tools, set them up and register them. TI's licence applies."""
    from tidl_regress.files import data_home
    from tidl_regress.tools.choose import targets_to_set_up
    from tidl_regress.tools.download import DownloadSite
    from tidl_regress.tools.manage import Installer

    data_home(create=True)
    origin = None if mirror is None else DownloadSite.mirror(mirror)
    selection = targets_to_set_up(release, _some(socs, "--soc"), parent)
    if sha256 is not None:
        sha256 = sha256.strip().lower().removeprefix("sha256:")
        if not re.fullmatch("[0-9a-f]{64}", sha256) or len(selection.targets) > 1:
            raise UserError("--sha256 takes the 64 hex digits of one tarball, so of one release and SoC.")
    remark(selection.notes)
    if dry_run:
        show(dict.fromkeys(line for target in selection.targets for line in _files(target, origin)))
        return
    installer = Installer(_say, origin, python, sha256, force)
    for target in selection.targets:
        made, is_new = installer.install(target)
        show([f"{target} is {'now' if is_new else 'already'} installed in {made.tools}"])
    remark([f"Check it with: tidl-regress tools doctor {','.join(map(str, selection.releases))}"])


@app.command()
def add(
    release: Release,
    soc: Soc,
    folder: Annotated[
        Path | None, typer.Argument(metavar="[FOLDER]", help="tidl_tools (default: TIDL_TOOLS_PATH).")
    ] = None,
    python: Annotated[
        Path | None,
        typer.Option("--tools-python", "--python", metavar="PATH", help="The Python that has TI's wheel."),
    ] = None,
    no_planner: NoPlanner = False,
    parent: Parent = None,
) -> None:
    """Register tools that are already on this machine. Their folder is never changed."""
    from tidl_regress.backends.tidl.installs import TOOLS_VARIABLE, tools_in_environment
    from tidl_regress.files import data_home
    from tidl_regress.tools import manage
    from tidl_regress.tools.choose import targets_to_set_up

    data_home(create=True)
    selection = targets_to_set_up(release, _some([soc], "--soc"), parent)
    if len(selection.targets) > 1:
        raise UserError("A tidl_tools folder holds one release for one SoC. Add each on its own.")
    if not (folder := folder or tools_in_environment()):
        raise UserError(f"Name the tidl_tools folder, or set {TOOLS_VARIABLE}.")
    remark(selection.notes)
    added = manage.add(selection.targets[0], folder, python, no_planner, _say)
    show([f"{added.name} is registered at {added.tools}{_kind(added)}"])


@app.command("list")
def list_installs(as_json: AsJson = False) -> None:
    """List the registered tools. The JSON has their Pythons and the hashes of their downloads."""
    from tidl_regress.backends.tidl.installs import TOOLS_VARIABLE, tools_in_environment
    from tidl_regress.tools.choose import registered

    installs = list(registered((), ()).values())
    if as_json:
        print(json.dumps([each.model_dump(mode="json") for each in installs], indent=1))
    elif installs:
        rows = [(each.release, each.soc, _origin(each), str(each.tools)) for each in installs]
        show(columns([("RELEASE", "SOC", "HOW", "FOLDER"), *rows]))
    else:
        show(["No tools are registered. `tidl-regress tools which --soc SOC` lists those that fit a board."])
    if (tools := tools_in_environment()) and tools.resolve() not in {
        each.tools.resolve() for each in installs
    }:
        remark([f"{TOOLS_VARIABLE} is {tools}, which is not registered."])


@app.command()
def remove(release: Release, socs: Socs = None) -> None:
    """Forget a release's tools, for all SoCs unless one is named. Deletes only what `install` made."""
    from tidl_regress.tools import manage
    from tidl_regress.tools.choose import registered

    chosen = registered(_some([release], "RELEASE"), _some(socs, "--soc") if socs else ())
    if not chosen:
        raise _not_registered([release], socs)
    for each in chosen.values():
        manage.remove(each, _say)
        show(
            [f"{each.name} is removed." + (f" {each.tools} is left as it is." if each.tools.exists() else "")]
        )


@app.command()
def doctor(
    releases: Annotated[
        list[str] | None, typer.Argument(metavar="[RELEASE]...", help="All, if none.")
    ] = None,
    socs: Socs = None,
    python: ToolsPython = None,
    no_planner: NoPlanner = False,
    timeout: Timeout = None,
    as_json: AsJson = False,
) -> None:
    """Check tools, and say how to mend each fault. It runs a known-good model, and exits 1 on a fault."""
    from tidl_regress.harness.settings import time_limit
    from tidl_regress.tools.doctor import examine, examine_shared_memory

    seconds = time_limit(timeout)
    patients = _patients(releases or [], socs, python, no_planner)
    checks = {"This machine": examine_shared_memory()}
    checks |= {
        f"{target} in {each.tools}{_kind(each)}": examine(each, target, seconds)
        for target, each in patients.items()
    }
    found = {title: list(each if as_json else _shown(title, each)) for title, each in checks.items()}
    levels = [finding.level for findings in found.values() for finding in findings]
    if as_json:
        names = [None, *map(str, patients)]
        rows = [
            {"target": name, **asdict(f)}
            for name, each in zip(names, found.values(), strict=True)
            for f in each
        ]
        print(json.dumps(rows, indent=1))
    else:
        print(f"Faults: {levels.count('fault')}. Warnings: {levels.count('warning')}.")
    raise typer.Exit(1 if "fault" in levels else 0)


@app.command()
def which(
    soc: Soc,
    sdk: Annotated[
        str | None, typer.Option(metavar="VERSION", help="The board's Processor SDK (default: each one).")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Say which tools fit a board, and which need new firmware."""
    from tidl_regress.targets import RELEASES, find_soc, release_id
    from tidl_regress.tools.choose import registered
    from tidl_regress.tools.pairing import fits, sdk_lines

    chip = find_soc(soc)
    answers = {line: fits(line, chip) for line in sdk_lines(sdk, chip)}
    here = {each.release for each in registered((), [chip.name]).values()}
    if sdk and release_id(sdk) in RELEASES:
        remark([f"{release_id(sdk)} is a tools release. These are the SDKs that it goes with."])
    if as_json:
        rows = [
            {
                "sdk": fit.sdk,
                "soc": chip.name,
                "release": fit.release.id,
                "kind": fit.kind,
                "board": fit.board,
                "notes": fit.notes,
                "registered": fit.release.id in here,
            }
            for answer in answers.values()
            for fit in answer
        ]
        print(json.dumps(rows, indent=1))
        return
    for answer in answers.values():
        show(_answer(answer, chip.name, here))
    show(
        [
            "As TI reports them, each patch after the one it follows. The numbers are no timeline.",
            "TI's update_target.sh updates a board's firmware; compile every model again afterwards.",
        ]
    )


def _answer(answer: Sequence[Fit], soc: str, here: set[str]) -> Iterator[str]:
    first = answer[0]
    yield f"Processor SDK {first.sdk} on {soc}"
    rows = [
        (f"  {fit.release}", fit.kind, fit.board + (" (registered here)" if fit.release.id in here else ""))
        for fit in answer
    ]
    for fit, line in zip(answer, columns(rows), strict=True):
        yield line
        yield from (f"      {note}" for note in fit.notes)
    if first.release.id not in here:
        yield f"  To start with: tidl-regress tools install {first.release} --soc {soc}"
    yield ""


def _files(target: Target, mirror: DownloadSite | None) -> Iterator[str]:
    from tidl_regress.tools.download import DownloadSite
    from tidl_regress.tools.sources import recipe_for

    recipe = recipe_for(target)
    remark(recipe.notes)
    for source in (recipe.tarball, *recipe.wheels):
        origins = filter(None, (DownloadSite(source.base), mirror))
        yield " ".join(origin.shown(source.paths[0]) for origin in origins)


def _patients(
    releases: list[str], socs: list[str] | None, python: Path | None, no_planner: bool
) -> dict[Target, Install]:
    """As in a run, TIDL_TOOLS_PATH holds the named release if that is not registered."""
    from tidl_regress.backends.tidl import installs
    from tidl_regress.tools.choose import registered, targets_to_set_up

    tools = installs.tools_in_environment()
    if python and not (tools and releases):
        raise UserError(f"--tools-python goes with {installs.TOOLS_VARIABLE} and the release that it holds.")
    found = {name: {} if python else registered([name], socs or ()) for name in releases or [""]}
    if tools and len(releases) == 1 and not found[releases[0]]:
        socs = socs or [installs.soc_in_environment(tools).name]
        target = targets_to_set_up(releases[0], socs, None).targets[0]
        return {target: installs.install_in_environment(tools, target, python, no_planner)}
    if missing := [name for name, its_installs in found.items() if not its_installs]:
        raise _not_registered(missing, socs)
    return {target: each for its_installs in found.values() for target, each in its_installs.items()}


def _shown(title: str, findings: Iterable[CheckResult]) -> Iterator[CheckResult]:
    """Each as soon as it is known, since a compile takes a while."""
    show([title])
    for finding in findings:
        level = finding.level.upper() if finding.level == "fault" else finding.level
        show([f"  {level:8}{finding.check:11}{finding.text}"])
        if finding.mend:
            show([f"{'':21}Mend: {finding.mend}"])
        yield finding


def _kind(install: Install) -> str:
    return ", source build" if install.no_planner else ""


def _origin(install: Install) -> str:
    how = "installed" if install.fetched else "added"
    parent = f", parent {install.parent}" if install.parent else ""
    return (
        how
        + _kind(install)
        + parent
        + ("" if install.tools.is_dir() and install.python.exists() else ", MISSING")
    )


def _not_registered(releases: Sequence[str], socs: Sequence[str] | None) -> UserError:
    named = " on ".join(filter(None, (", ".join(releases), ", ".join(socs or ()))))
    return UserError(
        f"No tools are registered{f' for {named}' if named else ''}. "
        "See `tidl-regress tools list`, `tools install` and `tools add`."
    )


def _some(typed: list[str], name: str) -> list[str]:
    """An empty name, as from a variable that is not set, must not come to mean all of them."""
    from tidl_regress.targets.names import entries

    if not entries(typed):
        raise UserError(f"{name} is empty.")
    return typed


def _say(line: str) -> None:
    remark([line])
