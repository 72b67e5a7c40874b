"""One job laid out for TI's tools, whichever flow then drives them."""

import contextlib
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

from filelock import FileLock

from tidl_regress.backends.base import Run
from tidl_regress.backends.sandbox import Ending, Sandbox
from tidl_regress.backends.tidl.identity import log_fault
from tidl_regress.compare import Frames
from tidl_regress.errors import BrokenInstall
from tidl_regress.job import Job
from tidl_regress.logs import failures
from tidl_regress.outcome import Flow, Outcome, Placement, Stage
from tidl_regress.targets import Target


@dataclass(frozen=True)
class Workspace:
    job: Job
    """With names that are safe to hand to the tools."""
    target: Target
    folder: Path
    sandbox: Sandbox
    timeout: float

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

    def stage(self, name: str, **request: Any) -> Ending:
        ending = self.sandbox.run(
            name, self.folder, self.timeout, environment={"TIDL_TOOLS_PATH": str(self.tools)}, **request
        )
        if fault := failures.install_fault(ending.log) or log_fault(ending.log, self.target):
            raise BrokenInstall(f"The tools for {self.target} cannot be trusted: {fault}")
        return ending

    def compile(self, **request: Any) -> Ending:
        # Before 11.2 the memory planner's files go under /tmp whatever we ask, so compiles take turns.
        private = self.target.release.since("11.2") and self.job.options.flow is Flow.ONNXRT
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
