"""Finds and checks a target's install, and takes each job through its flow: compile, host, board."""

import contextlib
import os
import shutil
import tempfile
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path

from tidl_regress.backends import worker
from tidl_regress.backends.base import Backend, Run, Tools
from tidl_regress.backends.known_good import known_good_job
from tidl_regress.backends.sandbox import Ending, Sandbox, scratch
from tidl_regress.backends.tidl import identity, onnxrt, tidlrt
from tidl_regress.backends.tidl.agreement import held_to_host
from tidl_regress.backends.tidl.board import Board, BoardInference
from tidl_regress.backends.tidl.handover import notes_on, options_for_tools
from tidl_regress.backends.tidl.installs import Install
from tidl_regress.backends.tidl.traces import Trace, find_traces, onnx_name
from tidl_regress.backends.tidl.workspace import ENVIRONMENT, Driver, Workspace
from tidl_regress.compare import Frames
from tidl_regress.errors import BrokenInstall, Unavailable, UserError
from tidl_regress.graphs.names import with_plain_names
from tidl_regress.job import Job
from tidl_regress.logs import failures
from tidl_regress.outcome import Flow, Origin, Outcome, Placement, Stage
from tidl_regress.targets import Target

FLOWS: Mapping[Flow, Driver] = {Flow.ONNXRT: onnxrt, Flow.TIDLRT: tidlrt}


class TidlBackend(Backend):
    flows = frozenset(FLOWS)

    def __init__(self, installs: Mapping[Target, Install], timeout: float) -> None:
        built = [install.name for install in installs.values() if install.no_planner]
        if built and (shipped := [install.name for install in installs.values() if not install.no_planner]):
            raise UserError(
                f"One run takes TI's tools or source builds, never both. {built[0]} is a source build, "
                f"and {shipped[0]} is not.",
                "Run them one after the other.",
            )
        self.origin = Origin.SOURCE_BUILD if built else Origin.TIDL
        self._installs, self._timeout = installs, timeout
        self._sandboxes: dict[Target, Sandbox] = {}
        self._board: Board | None = None

    def use_board(self, board: Board, target: Target) -> None:
        """From now on jobs go on to the board. Raises BrokenInstall unless a known-good model passes."""
        if self.origin is Origin.SOURCE_BUILD:
            raise UserError("A source build makes no memory plan, and a board needs one.", "Drop --board.")
        with self._known_good(target) as workspace:
            host = _on_host(workspace)
            identity.release_notes(host.log, target)
            if host.failure:
                raise BrokenInstall(
                    f"A known-good model fails on {target}: {host.failure}.", self.way_out(host)
                )
            self._board, self.last_stage = board, Stage.BOARD
            board.admit(_board_inference(workspace, host))

    def tools(self, target: Target) -> Tools:
        sandbox = self._sandbox(target)
        return Tools(identity.fingerprint(self._installs[target], sandbox), sandbox.runtime)

    def way_out(self, failed: Run) -> str:
        return (
            identity.DECLARE_SOURCE_BUILD if failures.first_line(failed.log, failures.PLANNING_FAILED) else ""
        )

    def run(self, job: Job, target: Target, keep: Path) -> Run:
        if self._board:
            if job.options.bits == 32:
                raise Unavailable("a board cannot run a 32-bit network; run it without --board")
            self._board.connect()  # before a compile is spent on a board that is gone
        with self._workspace(job, target, keep) as (workspace, names):
            run = _on_host(workspace)
            if self._board and not run.failure:
                run = self._board.run(_board_inference(workspace, run), workspace.folder / "board")
        notes = (*identity.release_notes(run.log, target), *notes_on(job, target.release), *run.notes)
        return _with_names(replace(run, notes=notes), names)

    def trace(self, job: Job, target: Target, compiled: Path, keep: Path) -> list[Trace]:
        """Run the network that an earlier run left in `compiled` once more, with layer traces.

        They are those of the job's last input. Raises Unavailable if the run fails.
        """
        with self._workspace(job, target, keep) as (workspace, names):
            shutil.copytree(compiled / workspace.artifacts.name, workspace.artifacts, dirs_exist_ok=True)
            workspace.traces.mkdir()
            failure = FLOWS[job.options.flow].trace(workspace).failure(Stage.HOST)
            found = find_traces(workspace.artifacts, workspace.traces)
            shutil.rmtree(workspace.artifacts)
        if failure:
            raise Unavailable(f"the traced run ended in a {failure}")
        return [
            Trace(
                keep / path.relative_to(workspace.folder), tuple(onnx_name(name, names) for name in tensors)
            )
            for path, tensors in found
        ]

    def close(self) -> None:
        while self._sandboxes:
            self._sandboxes.popitem()[1].close()
        if self._board:
            self._board.close()

    @contextlib.contextmanager
    def _workspace(
        self, job: Job, target: Target, keep: Path, *, with_planner: bool = False
    ) -> Iterator[tuple[Workspace, dict[str, str]]]:
        """With the job's own names, by those that the workspace has."""
        # TI's tools build shell commands from names, and separate names by spaces and commas in their files.
        model, plain = with_plain_names(job.model)
        inputs, install, sandbox = _renamed(job.inputs, plain), self._installs[target], self._sandbox(target)
        with scratch(model, inputs, keep) as folder:
            plain_job = Job(model, inputs, options_for_tools(job, plain, folder))
            has_planner = with_planner or not install.no_planner
            workspace = Workspace(plain_job, target, folder, sandbox, self._timeout, has_planner)
            workspace.artifacts.mkdir()
            with workspace.linked_to(install.tools):
                yield workspace, {new: old for old, new in plain.items()}

    @contextlib.contextmanager
    def _known_good(self, target: Target) -> Iterator[Workspace]:
        with (
            tempfile.TemporaryDirectory() as kept,
            self._workspace(known_good_job(), target, Path(kept, "check"), with_planner=True) as (
                workspace,
                _,
            ),
        ):
            yield workspace

    def _sandbox(self, target: Target) -> Sandbox:
        """Raises BrokenInstall unless the install passes every probe."""
        if target not in self._sandboxes:
            install = self._installs[target]
            if fault := next(identity.file_faults(install, target), None):
                raise fault
            self._sandboxes[target] = sandbox = Sandbox([str(install.python)], tools_environment(install))
            try:
                if fault := identity.runtime_fault(sandbox, install, target) or self._misdeclared(target):
                    raise fault
            except BaseException:
                self._sandboxes.pop(target).close()
                raise
        return self._sandboxes[target]

    def _misdeclared(self, target: Target) -> BrokenInstall | None:
        """A source build may have a placeholder under the planner's name. Only a compile can tell."""
        install = self._installs[target]
        if not (install.no_planner and (install.tools / identity.PLANNER).exists()):
            return None
        with self._known_good(target) as workspace:
            compiled = onnxrt.compile_model(workspace)
        if failures.first_line(compiled.log, failures.PLANNING_FAILED):
            return None
        if compiled.failure:
            return BrokenInstall(f"A known-good model fails on {target}: {compiled.failure}.")
        return BrokenInstall(
            f"{install.tools} has a memory planner, {identity.PLANNER}, so it is no source build.",
            "Drop --no-planner.",
        )


def _on_host(workspace: Workspace) -> Run:
    driver = FLOWS[workspace.job.options.flow]
    compiled = driver.compile_model(workspace)
    if compiled.failure:
        return compiled
    ending = workspace.stage("host", **driver.inference(workspace, Stage.HOST))
    return _inferred(workspace.job, compiled, Stage.HOST, ending, workspace.folder)


def _board_inference(workspace: Workspace, host: Run) -> BoardInference:
    driver = FLOWS[workspace.job.options.flow]
    request = {**driver.inference(workspace, Stage.BOARD), "name": "board", "environment": ENVIRONMENT}
    artifacts = [
        str(path.relative_to(workspace.folder)) for path in workspace.artifacts.iterdir() if path.is_file()
    ]
    files = worker.pack(str(workspace.folder), [*driver.INFERENCE_READS, *artifacts])
    return BoardInference(request, files, driver.INFERENCE_WRITES, partial(_on_board, workspace.job, host))


def _on_board(job: Job, host: Run, ending: Ending, folder: Path) -> Run:
    run = _inferred(job, host, Stage.BOARD, ending, folder)
    return run if run.failure else held_to_host(run, host.outputs, job.model)


def _inferred(job: Job, so_far: Run, stage: Stage, ending: Ending, folder: Path) -> Run:
    assert so_far.placement is not None
    driver = FLOWS[job.options.flow]
    got = ending.failure(stage) or driver.outputs(job, so_far.placement, ending.log, folder, stage)
    run = replace(so_far, stage=stage, log=so_far.log + ending.whole_log, notes=so_far.notes + ending.notes)
    return replace(run, outputs=(), failure=got) if isinstance(got, Outcome) else replace(run, outputs=got)


def tools_environment(install: Install) -> dict[str, str]:
    return {
        "TIDL_TOOLS_PATH": str(install.tools),
        # First, so that another install on the path cannot win.
        "LD_LIBRARY_PATH": os.pathsep.join(
            filter(None, [str(install.tools), os.environ.get("LD_LIBRARY_PATH")])
        ),
    }


def _renamed(frames: Frames, names: Mapping[str, str]) -> Frames:
    return [{names.get(name, name): data for name, data in frame.items()} for frame in frames]


def _with_names(run: Run, names: Mapping[str, str]) -> Run:
    def nodes(group: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(names.get(node, node) for node in group)

    placed = run.placement and Placement(tuple(map(nodes, run.placement.subgraphs)), nodes(run.placement.arm))
    return replace(run, outputs=_renamed(run.outputs, names), placement=placed)
