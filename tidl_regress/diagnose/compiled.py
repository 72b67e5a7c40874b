"""One compile of the model, with its outcome and its layers."""

import tempfile
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from tidl_regress.backends.base import Run
from tidl_regress.backends.embedded.fixed_point import rounded_tensors
from tidl_regress.backends.tidl.backend import TidlBackend
from tidl_regress.compare import Frames
from tidl_regress.errors import Unavailable
from tidl_regress.graphs.cpu import run_on_cpu
from tidl_regress.harness.layers import TracedLayer, examine
from tidl_regress.harness.noise import healthy_model
from tidl_regress.harness.runner import Runner
from tidl_regress.harness.store import is_trimmed
from tidl_regress.harness.subject import Subject
from tidl_regress.harness.tracing import trace_layers, worst_inputs
from tidl_regress.options import Config, Options
from tidl_regress.outcome import Outcome
from tidl_regress.targets import Target

TRACED_INPUTS = 3
"""Each costs an inference, and the memory for all its tensors."""


@dataclass
class Compiled:
    runner: Runner
    subject: Subject
    target: Target
    run: Run
    folder: Path | None
    outcome: Outcome
    why_untraced: str = ""

    @classmethod
    def of(cls, runner: Runner, subject: Subject, target: Target) -> "Compiled":
        finished = runner.run(subject.job, target)
        if finished.folder and is_trimmed(finished.folder):
            finished = runner.run(subject.job, target, fresh=True)
        return cls(
            runner, subject, target, finished.run, finished.folder, subject.assess(finished.run, target)
        )

    def again(self, options: Options, limit: float | None) -> "Compiled":
        subject = replace(self.subject, job=replace(self.subject.job, options=options), limit=limit)
        return self.of(self.runner, subject, self.target)

    @property
    def options(self) -> Options:
        return self.subject.job.options

    @cached_property
    def inputs(self) -> Frames:
        """Those that are traced, the worst first."""
        return [self.subject.job.inputs[at] for at in worst_inputs(self.subject, self.run, TRACED_INPUTS)]

    @cached_property
    def layers(self) -> list[TracedLayer]:
        backend = self.runner.backend
        if self.run.failure:
            return []
        if not (isinstance(backend, TidlBackend) and self.folder):
            return self.predicted_layers(self.options)
        try:
            with tempfile.TemporaryDirectory(prefix="tidl_") as keep:
                return trace_layers(
                    backend, self.subject, self.target, self.run, self.folder, Path(keep), TRACED_INPUTS
                )
        except Unavailable as error:
            self.why_untraced = str(error)
            return []

    def predicted_layers(self, options: Options) -> list[TracedLayer]:
        """The tensors that healthy fixed point rounds stand in for traces."""
        job = replace(self.subject.job, options=options)
        if not (rounded := healthy_model(job, self.target, self.run.placement)):
            return []
        stored = [*rounded_tensors(rounded), *self.subject.reference[0]]
        frames = run_on_cpu(rounded, self.inputs, stored)
        traced = {name: [[frame[name] for frame in frames]] for name in stored}
        return examine(job.model, self.inputs, traced, rounded, Config(self.target, options))
