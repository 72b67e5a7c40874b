"""One job laid out for TI's tools, whichever flow then drives them."""

import contextlib
import os
import shutil
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Protocol

from filelock import FileLock

from tidl_regress.backends.base import Run
from tidl_regress.backends.sandbox import Ending, Sandbox
from tidl_regress.backends.tidl.identity import PLANNER
from tidl_regress.compare import Frames
from tidl_regress.errors import BrokenInstall
from tidl_regress.job import Job
from tidl_regress.logs import failures
from tidl_regress.outcome import Outcome, Placement, Stage
from tidl_regress.targets import Target

ENVIRONMENT = {
    # As TI's own runner does; without it, nodes on Arm get tensors padded to six dimensions.
    "TIDL_RT_ONNX_VARDIM": "1",
    # Without it the runtime does not say why it refuses a network.
    "TIDL_RT_DEBUG": "1",
}
"""Of an inference, on the host and on a board."""


@dataclass(frozen=True)
class Workspace:
    job: Job
    """With names that are safe to hand to the tools."""
    target: Target
    folder: Path
    sandbox: Sandbox
    timeout: float
    has_planner: bool

    @property
    def tools(self) -> Path:
        """A link to the install, because the tools put this path into a shell command unquoted."""
        return self.folder / "tools"

    @property
    def artifacts(self) -> Path:
        return self.folder / "artifacts"

    @property
    def traces(self) -> Path:
        return self.folder / "traces"

    @contextlib.contextmanager
    def linked_to(self, tools: Path) -> Iterator[None]:
        if self.has_planner or not (tools / PLANNER).exists():
            self.tools.symlink_to(tools)
            yield
            self.tools.unlink()
            return
        # The importer does without a planner that is absent, and gives up at one that makes no plan.
        self.tools.mkdir()
        for path in tools.iterdir():
            if path.name != PLANNER:
                (self.tools / path.name).symlink_to(path)
        yield
        shutil.rmtree(self.tools)

    def stage(self, name: str, **request: Any) -> Ending:
        """The ending's log lacks the lines that are excused. The file in the folder is whole."""
        environment = {**ENVIRONMENT, "TIDL_TOOLS_PATH": str(self.tools)}
        if name == "compile":  # the importer has words of its own, which these would bury
            environment["TIDL_RT_DEBUG"] = "0"
        ending = self.sandbox.run(name, self.folder, self.timeout, environment=environment, **request)
        wants_plan = self.job.options.bits != 32  # a float network is never planned
        log = failures.without_missing_plan(ending.log, has_planner=self.has_planner, wants_plan=wants_plan)
        if fault := failures.install_fault(log):
            raise BrokenInstall(f"The tools for {self.target} cannot be trusted: {fault}")
        return replace(ending, log=log)

    def compile(self, **request: Any) -> Ending:
        # Before 11.2 the memory planner's files go under /tmp whatever we ask, so compiles take turns.
        private = self.target.release.since("11.2")
        with contextlib.nullcontext() if private else FileLock(f"/tmp/tidl-regress-{os.getuid()}.lock"):
            return self.stage("compile", **request)


class Driver(Protocol):
    """What the module of each flow has."""

    INFERENCE_READS: tuple[str, ...]
    """The files of the workspace's folder that a board needs, besides the artifacts."""
    INFERENCE_WRITES: str

    def compile_model(self, workspace: Workspace) -> Run: ...

    def inference(self, workspace: Workspace, stage: Stage) -> dict[str, Any]:
        """The worker's request that runs the compiled network."""

    def outputs(
        self, job: Job, placement: Placement, log: str, folder: Path, stage: Stage
    ) -> Frames | Outcome:
        """Of an inference that ended well; or the failure that its log or its files give away."""

    def trace(self, workspace: Workspace) -> Ending:
        """Run the compiled network in host emulation, and leave its layer traces in `workspace.traces`."""
