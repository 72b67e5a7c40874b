"""The one interface that every backend has."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

from tidl_regress.compare import Frames
from tidl_regress.job import Job
from tidl_regress.outcome import Flow, Origin, Outcome, Placement, Stage
from tidl_regress.targets import Target


@dataclass(frozen=True)
class Run:
    """What a backend got: outputs, or the failure that stopped it. It does not say if outputs are right."""

    outputs: Frames = ()
    failure: Outcome | None = None
    placement: Placement | None = None
    """None where there is no C7x, or the compile did not get that far."""
    stage: Stage = Stage.HOST
    """Where the outputs were computed."""
    log: str = ""
    notes: tuple[str, ...] = ()
    """What a reader should know that does not change the outcome, such as a crash at teardown."""
    compile_seconds: float | None = None


@dataclass(frozen=True)
class Tools:
    """Identifies what does the running."""

    fingerprint: str
    runtime: str
    """The version of ONNX Runtime."""


class Backend(ABC):
    origin: Origin
    flows: ClassVar[frozenset[Flow]] = frozenset({Flow.ONNXRT})
    last_stage: Stage = Stage.HOST

    @abstractmethod
    def tools(self, target: Target) -> Tools:
        """Get ready for a target. Raises BrokenInstall if its tools are missing or not what they claim."""

    @abstractmethod
    def run(self, job: Job, target: Target, keep: Path) -> Run:
        """Compile and run. Files that help to debug the run go into `keep`, which does not exist yet."""

    def prepare(self, targets: Iterable[Target]) -> None:  # noqa: B027
        """Fetches what these need before a run, while its progress can be seen and a failure is one line."""

    def way_out(self, failed: Run) -> str:
        """What a user can do about a known-good model that ended like this."""
        return ""

    def scope(self, target: Target) -> str:
        """What, besides the tools and the job, a run depends on. Runs that agree in all three are shared."""
        return str(target)

    def close(self) -> None:  # noqa: B027 - most backends hold nothing
        """End every process that it started."""
