"""Stock ONNX Runtime of the version that a release is built on, as in TI's Arm-only mode."""

from collections.abc import Iterable
from pathlib import Path

from tidl_regress.backends.base import Backend, Run, Tools
from tidl_regress.backends.environments import ensure_environment
from tidl_regress.backends.sandbox import Sandbox, read_outputs, scratch
from tidl_regress.files import cache_home
from tidl_regress.job import Job
from tidl_regress.outcome import Origin, Stage
from tidl_regress.targets import Target

# The Pythons that each runtime, and numpy 1, has wheels for.
PYTHONS = {"1.7.0": ">=3.6,<3.10", "1.14.0": ">=3.8,<3.11", "1.15.0": ">=3.8,<3.12", "1.23.0": ">=3.10,<3.13"}


class ArmBackend(Backend):
    origin = Origin.ARM

    def __init__(self, timeout: float) -> None:
        self._timeout = timeout
        self._sandboxes: dict[str, Sandbox] = {}

    def tools(self, target: Target) -> Tools:
        runtime = self._sandbox(target).runtime
        return Tools(f"stock onnxruntime {runtime}", runtime)

    def prepare(self, targets: Iterable[Target]) -> None:
        for target in targets:
            self._sandbox(target)

    def scope(self, target: Target) -> str:
        return "any release and SoC"

    def run(self, job: Job, target: Target, keep: Path) -> Run:
        with scratch(job.model, job.inputs, keep) as folder:
            ending = self._sandbox(target).run(
                "session", folder, self._timeout, optimiser=job.options.optimiser, keep_outputs=True
            )
            # Loading the model is all the compiling that there is.
            failure = ending.failure(Stage.HOST if ending.loaded else Stage.COMPILE)
            return Run(
                () if failure else read_outputs(folder), failure, log=ending.whole_log, notes=ending.notes
            )

    def close(self) -> None:
        while self._sandboxes:
            self._sandboxes.popitem()[1].close()

    def _sandbox(self, target: Target) -> Sandbox:
        version = target.release.runtime
        if version not in self._sandboxes:
            # Isolated, so that a TI wheel in the user's own site or PYTHONPATH cannot stand in.
            self._sandboxes[version] = Sandbox([str(stock_runtime(version)), "-I"])
        return self._sandboxes[version]


def stock_runtime(version: str) -> Path:
    folder = cache_home() / "runtimes" / version
    requirements = [f"onnxruntime=={version}", "numpy<2"]
    return ensure_environment(folder, PYTHONS.get(version, ">=3.10"), requirements, f"ONNX Runtime {version}")
