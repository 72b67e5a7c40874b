"""Installs, adds and removes tools. Each is whole or has not happened, whenever it is cut short."""

import platform
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path

from tidl_regress.backends.environments import install_packages, new_environment
from tidl_regress.backends.tidl.installs import Install, Registry, install_in_environment
from tidl_regress.errors import BrokenInstall, UserError
from tidl_regress.targets import Target, find_soc
from tidl_regress.tools.archives import check_wheel, unpack
from tidl_regress.tools.download import DownloadSite, fetch
from tidl_regress.tools.install_folders import InstallFolders
from tidl_regress.tools.sources import Download, recipe_for

Say = Callable[[str], None]


@dataclass(frozen=True)
class Installer:
    say: Say
    mirror: DownloadSite | None = None
    python: Path | None = None
    """To make the environment from, in place of the one that uv finds."""
    sha256: str | None = None
    """Of the tarball, in place of the table's."""
    force: bool = False

    def install(self, target: Target) -> tuple[Install, bool]:
        """The install, and whether it is new."""
        if (platform.system(), platform.machine()) != ("Linux", "x86_64"):
            raise UserError("TI's tools run on x86_64 Linux only. The embedded backend needs none.")
        folders = InstallFolders(target.release.id)
        with folders.held(self.say):
            folders.sweep()
            if kept := self._worth_keeping(target):
                return kept, False
            try:
                return self._make(target, folders), True
            except OSError as error:
                raise UserError(f"Cannot install into {folders.folder}: {error.strerror or error}.") from None
            finally:
                folders.sweep()

    def _worth_keeping(self, target: Target) -> Install | None:
        present = Registry.load().find(target)
        if present and not present.fetched:
            raise UserError(f"{target} is registered at {present.tools}. {_remove_first(present)}")
        if not present or self.force:
            return None
        if self.sha256 and self.sha256 not in present.downloads.values():
            self.say(f"The installed {target} came from a tarball with another checksum. Replacing it.")
        elif fault := _fault(present, target):
            self.say(f"The installed {target} is broken, and is replaced: {fault.cause}")
        else:
            return present
        return None

    def _make(self, target: Target, folders: InstallFolders) -> Install:
        recipe, release = recipe_for(target), target.release
        for note in recipe.notes:
            self.say(note)
        shared = None if self.force else _sibling(target)
        # First, so that a missing Python shows before the long download does.
        python = shared.python if shared else self._new_python(target, folders)
        inbox, folder = folders.new_folder("downloads"), folders.new_folder(target.soc.name)
        tarball = replace(recipe.tarball, sha256=self.sha256 or recipe.tarball.sha256)
        downloads = self._fetch(tarball, inbox)
        self.say(f"Unpacking {tarball.name}")
        tools = _unpack_tools(inbox / tarball.name, folder, target)
        if shared:
            wheels = {name: digest for name, digest in shared.downloads.items() if name != tarball.name}
        else:
            wheels = {}
            for wheel in recipe.wheels:
                wheels |= self._fetch(wheel, inbox)
                check_wheel(inbox / wheel.name)
            # The pins win over what a wheel declares, as they do when pip installs one after the other.
            (inbox / "pins.txt").write_text("\n".join(recipe.pins))
            overrides, *files = ((inbox / name).as_uri() for name in ("pins.txt", *wheels))
            requirements = ["--overrides", overrides, *files, *recipe.pins]
            install_packages(python, requirements, f"the packages of {release}")
        made = _described(target, tools, python, downloads | wheels)
        if fault := _fault(made, target):
            raise BrokenInstall(f"{target} is not installed: {fault.cause}")
        with Registry.editing() as installs:
            for key, other in installs.items():
                if other.fetched and other.release == release.id:
                    moved = {"python": python, "downloads": other.downloads | wheels}
                    installs[key] = other.model_copy(update=moved)
            installs[made.key] = made
        return made

    def _fetch(self, source: Download, inbox: Path) -> dict[str, str]:
        return {source.name: fetch(source, self.mirror, inbox / source.name, self.say)}

    def _new_python(self, target: Target, folders: InstallFolders) -> Path:
        version, folder = target.release.python, folders.new_folder("python")
        way_out = f"Name a Python {version} with --python."
        try:
            # uv's Pythons come from GitHub, and a mirror is meant to be the only source.
            python = new_environment(
                folder,
                str(self.python.absolute()) if self.python else version,
                f"Python {version} for {target.release}",
                may_fetch_python=self.mirror is None,
            )
        except BrokenInstall as error:
            raise UserError(f"{error.cause.rstrip('.')}.", way_out) from None
        if not (folder / "lib" / f"python{version}").is_dir():
            raise UserError(f"The wheel of {target.release} does not fit {self.python}. {way_out}")
        return python


def add(target: Target, folder: Path, python: Path | None, no_planner: bool, say: Say) -> Install:
    """Register tools where they are. Nothing in their folder changes."""
    from tidl_regress.backends.tidl.identity import soc_doubt

    # Resolved, because TI's runner keeps a link that it points at whichever release came last.
    tools = _tools_folder(folder).resolve()
    added = _described(target, tools, python, {}, no_planner)
    if fault := _fault(added, target):
        raise BrokenInstall(f"{target} is not registered. {fault.cause}", fault.way_out)
    if doubt := soc_doubt(tools, target):
        say(doubt)
    with InstallFolders(added.release).held(say), Registry.editing() as installs:
        present = installs.get(added.key)
        if present and present.fetched:
            raise UserError(f"{target} is installed at {present.tools}. {_remove_first(present)}")
        known = Registry.load().releases()
        for other in installs.values():
            # One folder under two names would be compared with itself, and always qualify.
            alike = other.soc == added.soc and known[other.release].binaries == target.release.binaries
            if other.tools.resolve() == tools and not alike:
                raise UserError(f"{tools} is registered as {other.name}. {_remove_first(other)}")
        installs[added.key] = added
    if present and present != added:
        say(f"It replaces the entry for {present.tools}; that folder is untouched.")
    return added


def remove(install: Install, say: Say) -> None:
    """Forget an install, and delete the folders that `install` made for it and that no other uses."""
    folders = InstallFolders(install.release)
    with folders.held(say):
        with Registry.editing() as installs:
            removed = installs.pop(install.key, install)
        folders.sweep(spare=() if removed.fetched else [removed])


def _described(
    target: Target, tools: Path, python: Path | None, downloads: dict[str, str], no_planner: bool = False
) -> Install:
    parent = None if target.release.row else str(target.release.parent)
    install = install_in_environment(tools, target, python, no_planner)
    return install.model_copy(update={"parent": parent, "downloads": downloads})


def _unpack_tools(tarball: Path, folder: Path, target: Target) -> Path:
    from tidl_regress.backends.tidl.identity import EMULATOR, EMULATOR_LINK, file_faults

    unpack(tarball, folder)
    tools = _tools_folder(folder)
    if fault := next(file_faults(_described(target, tools, None, {}), target, "the tarball"), None):
        raise UserError(f"That is not the tarball of {target}: {fault.cause}")
    if not (tools / EMULATOR_LINK).exists():
        (tools / EMULATOR_LINK).unlink(missing_ok=True)
        (tools / EMULATOR_LINK).symlink_to(EMULATOR)
    return tools


def _tools_folder(folder: Path) -> Path:
    return folder / "tidl_tools" if (folder / "tidl_tools").is_dir() else folder


def _sibling(target: Target) -> Install | None:
    """Another SoC's install of the release, if there is one and its environment works."""
    for other in Registry.load().installs:
        related = other.fetched and other.release == target.release.id and other.soc != target.soc.name
        if related and not _fault(other, replace(target, soc=find_soc(other.soc))):
            return other
    return None


def _fault(install: Install, target: Target) -> BrokenInstall | None:
    from tidl_regress.backends.tidl.backend import TidlBackend
    from tidl_regress.harness.settings import DEFAULT_TIMEOUT

    try:
        with closing(TidlBackend({target: install}, DEFAULT_TIMEOUT)) as backend:
            backend.tools(target)
    except BrokenInstall as error:
        return error
    return None


def _remove_first(install: Install) -> str:
    return f"To replace it, first run `tidl-regress tools remove {install.release} --soc {install.soc}`."
