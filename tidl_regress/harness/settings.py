"""What a user asks for, resolved to targets and a backend. pytest and every command share it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from tidl_regress.backends.base import Backend
from tidl_regress.backends.tidl import installs
from tidl_regress.backends.tidl.installs import TOOLS_VARIABLE, Install, Registry
from tidl_regress.errors import UserError, nearest
from tidl_regress.outcome import Flow
from tidl_regress.targets import (
    Release,
    Selection,
    Target,
    find_release,
    find_releases,
    new_release,
    release_id,
    select_targets,
)
from tidl_regress.targets.names import entries

BACKENDS = ("auto", "tidl", "arm", "embedded")
DEFAULT_TIMEOUT = 600.0


@dataclass(frozen=True)
class Settings:
    sdks: Sequence[str]
    socs: Sequence[str] = ()
    backend: str = "auto"
    timeout: float = DEFAULT_TIMEOUT
    """Seconds for each stage."""
    tools_python: Path | None = None
    parent: str | None = None
    """Of a release that is not in the table, and whose tools are in TIDL_TOOLS_PATH."""
    board: str | None = None
    no_planner: bool = False
    """The tools in TIDL_TOOLS_PATH are a source build."""

    def resolve(self) -> tuple[Backend, Selection]:
        if self.backend not in BACKENDS:
            raise UserError(f"Unknown backend {self.backend!r}. {nearest(self.backend, BACKENDS)}")
        time_limit(self.timeout)
        registry, tools = Registry.load(), installs.tools_in_environment()
        selection = select_targets(self.sdks, self.socs, self._releases(registry, tools))
        # Once any of TI's tools are set up, a release that is missing is an error and never a prediction.
        has_tools = bool(registry.installs or tools or self.tools_python or self.no_planner)
        if self.backend == "tidl" or (self.backend == "auto" and has_tools):
            return self._tidl(selection, registry, tools)
        if self.no_planner:
            raise UserError(
                f"--no-planner describes a build of TIDL, and --backend {self.backend} uses none."
            )
        if self.board is not None:
            why = (
                "none are set up" if self.backend == "auto" else f"--backend {self.backend} does not use them"
            )
            raise UserError(f"--board needs TI's tools to compile for it, and {why}.")
        if self.backend == "arm":
            from tidl_regress.backends.arm import ArmBackend

            return ArmBackend(self.timeout), selection
        from tidl_regress.backends.embedded import EmbeddedBackend

        return EmbeddedBackend(), selection

    def _releases(self, registry: Registry, tools: Path | None) -> dict[str, Release]:
        known = registry.releases()
        for typed in entries(self.sdks):
            full_id = release_id(typed)
            if not full_id or _is_known(typed, known):
                continue
            # Below the newest release an unknown id is a slip, unless its parent is named.
            if self.parent or (tools and full_id > max(known)):
                known[full_id] = new_release(
                    full_id, find_release(self.parent, known) if self.parent else None, known
                )
        return known

    def _tidl(
        self, selection: Selection, registry: Registry, tools: Path | None
    ) -> tuple[Backend, Selection]:
        from tidl_regress.backends.tidl.backend import TidlBackend
        from tidl_regress.backends.tidl.board import Board

        if self.tools_python and not tools:
            raise UserError(f"--tools-python goes with {TOOLS_VARIABLE}, which is not set.")
        if self.tools_python:
            registry = registry.model_copy(update={"installs": []})
        if not self.socs:
            selection = _confine_to_installed(selection, registry, tools)
        if self.board is not None and len(selection.targets) != 1:
            raise UserError(
                "A board is one SoC with one release's firmware, and this run is for "
                f"{', '.join(map(str, selection.targets))}. With --board, name one release and one --soc."
            )
        found: dict[Target, Install] = {}
        missing = []
        for target in selection.targets:
            if install := registry.find(target):
                found[target] = install
            else:
                missing.append(target)
        if tools and len(missing) == 1:
            found[missing[0]] = installs.install_in_environment(
                tools, missing[0], self.tools_python, self.no_planner
            )
        elif missing:
            why = (
                f"{TOOLS_VARIABLE} holds one release for one SoC, and there are no"
                if tools
                else "There are no"
            )
            raise UserError(
                f"{why} registered TI tools for {', '.join(map(str, missing))}. Get them with "
                f"`tidl-regress tools install {missing[0].release} --soc {missing[0].soc}`"
                + ("." if tools else f", or name an install with {TOOLS_VARIABLE} and --tools-python.")
            )
        if self.no_planner and (shipped := [each.name for each in found.values() if not each.no_planner]):
            raise UserError(
                f"--no-planner declares a source build, and {shipped[0]} is not registered as one.",
                "Drop --no-planner, or give it to `tidl-regress tools add`.",
            )
        backend = TidlBackend(found, self.timeout)
        if self.board is not None:
            # Now, so that a board that never worked is an error, and not a run that skips every case.
            try:
                backend.use_board(Board(self.board, self.timeout), selection.targets[0])
            except BaseException:
                backend.close()
                raise
        return backend, selection


def time_limit(seconds: float | None, flag: str = "--timeout", default: float = DEFAULT_TIMEOUT) -> float:
    if seconds is None:
        return default
    if not 0 < seconds < 1e7:
        raise UserError(f"{flag} takes a number of seconds above 0, not {seconds:g}.")
    return seconds


def choose_flows(typed: Sequence[str], backend: Backend) -> list[Flow]:
    names = [name.lower() for name in entries(typed)] or [Flow.ONNXRT.value]
    names = [Flow.ONNXRT, Flow.TIDLRT] if "both" in names else names
    for name in names:
        if name not in backend.flows:
            runs = " and ".join(sorted(backend.flows))
            raise UserError(f"The {backend.origin} backend has no flow {str(name)!r}; it runs {runs}.")
    return [Flow(name) for name in dict.fromkeys(names)]


def _is_known(typed: str, known: dict[str, Release]) -> bool:
    try:
        return bool(find_releases(typed, known))
    except UserError:
        return False


def _confine_to_installed(selection: Selection, registry: Registry, tools: Path | None) -> Selection:
    """With no SoC named, those that apply are the ones that there are tools for."""
    socs = {target.soc for target in selection.targets if registry.find(target)}
    if tools and not socs:
        socs = {installs.soc_in_environment(tools)}
    targets = tuple(target for target in selection.targets if target.soc in socs)
    if {target.release for target in targets} != set(selection.releases):
        return selection
    names = ", ".join(sorted(soc.name for soc in socs))
    return replace(
        selection, targets=targets, notes=(*selection.notes, f"Only the SoCs with tools are run: {names}.")
    )
