"""Users' own models: from a file and the options typed beside it to a subject, and to a trial."""

import contextlib
import math
import shlex
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import onnx

from tidl_regress.catalog.evidence import Known
from tidl_regress.destinations import Destinations
from tidl_regress.errors import Unavailable, UserError, gist
from tidl_regress.graphs.cpu import run_on_cpu, seeded_inputs
from tidl_regress.graphs.load import errors_about, load_model, parse_shape, read_model
from tidl_regress.graphs.shapes import real_inputs
from tidl_regress.harness.input_files import read_inputs
from tidl_regress.harness.runner import Runner
from tidl_regress.harness.subject import Subject
from tidl_regress.harness.trials import Trial
from tidl_regress.harness.typed_options import compile_options
from tidl_regress.harness.typed_options import parse_option as parse_option
from tidl_regress.job import Job
from tidl_regress.options import PINNED, Options
from tidl_regress.outcome import Flow
from tidl_regress.results.report import Result
from tidl_regress.results.verdict import Verdict, judge, lost_offload
from tidl_regress.targets import Selection

SEEDED = "the inputs are random; give real ones with --inputs"


@dataclass(frozen=True)
class ModelOptions:
    """As typed: --inputs, --shape, --bits, --option, --optimiser and --limit."""

    inputs: Sequence[Path] = ()
    """One file for all the models, or one for each in their order. With none, inputs are seeded."""
    shapes: Sequence[str] = ()
    bits: int | None = None
    options: Sequence[str] = ()
    optimiser: bool = False
    limit: float | None = None

    def __post_init__(self) -> None:
        if self.limit is not None and not 0 < self.limit < math.inf:
            raise UserError(f"--limit takes a number above 0, not {self.limit:g}.")

    def compile_options(self, flow: Flow = Flow.ONNXRT) -> Options:
        return compile_options(self.options, self.bits, self.optimiser, flow)

    def guard(self, models: Iterable[Path], cases: Iterable[Path], *files: Path | str | None) -> Destinations:
        """For a command that runs these models in this way, and reads `files` too."""
        options = dict(map(parse_option, self.options))
        return Destinations(models=models, files=[*self.inputs, *files], options=options, cases=cases)


def new_command(toy: Path, options: Options, *more: str) -> str:
    """Starts a case that compiles the toy with these options."""
    words = ["tidl-regress", "new", "ID", "--from", str(toy), *more, *["--optimiser"] * options.optimiser]
    for name, value in options.tidl.items():
        words += ["--option", f"{name}={value}"] if PINNED.get(name) != value else []
    return shlex.join(words)


def model_subject(path: Path, typed: ModelOptions, flow: Flow = Flow.ONNXRT) -> Subject:
    """A user's model with its inputs and its float reference. Some node of it must reach the C7x."""
    if len(typed.inputs) > 1:
        raise UserError(
            "A model takes one --inputs file. Stack several frames along each array's first axis."
        )
    options = typed.compile_options(flow)
    model = load_model(path, dict(map(parse_shape, typed.shapes)))
    with errors_about(path):
        _check_tensors(model)
    inputs = read_inputs(typed.inputs[0], model) if typed.inputs else seeded_inputs(model)
    try:
        reference = run_on_cpu(model, inputs)
    except Exception as error:  # ONNX Runtime's errors share no base class
        raise UserError(
            f"{path}: it does not run on the CPU, so there is no reference: {gist(error)}"
        ) from None
    return Subject(Job(model, inputs, options), reference, limit=typed.limit)


@dataclass(frozen=True)
class ModelTrial(Trial):
    name: str
    subject: Subject
    seeded: bool

    @property
    def labels(self) -> dict[str, str]:
        return {"case": self.name, "variant": "default", "title": "your own model"}

    def _judge(self, runner: Runner, fresh: bool) -> dict[str, Any]:
        seen = runner.observe(self.subject, self.target, fresh=fresh)
        assert seen.outcome
        notes = [SEEDED] if self.seeded else []
        fields = {**dict(seen), "notes": (*seen.notes, *notes)}
        if runner.backend.origin.is_prediction:
            return {**fields, "verdict": Verdict.PREDICTED, "reason": f"predicted {seen.outcome}"}
        known, reason = self._known(runner), runner.backend.origin.tells(seen.outcome)
        if lost := lost_offload(known, seen.outcome):
            reason += f"; no longer offloaded: {', '.join(lost)}"
        verdict = judge(known, seen.outcome, runner.backend.origin)
        return {**fields, "known": str(known), "verdict": verdict, "reason": reason}

    def result(self, runner: Runner, *, fresh: bool = False) -> Result:
        return super().result(runner, fresh=fresh).model_copy(update={"is_case": False})

    def _known(self, runner: Runner) -> Known:
        with contextlib.suppress(UserError, Unavailable):
            if self.previous and (before := runner.observe(self.subject, self.previous).outcome):
                return Known.observed(before, f"{self.previous.release} in this run", runner.backend.origin)
        return Known()


def plan_models(
    paths: Sequence[Path], typed: ModelOptions, selection: Selection, flows: Sequence[Flow] = (Flow.ONNXRT,)
) -> list[ModelTrial]:
    """Every model on every target. A file that cannot be run is refused now, before anything has run."""
    if not paths and any(vars(typed).values()):
        raise UserError("--inputs, --shape, --bits, --option, --optimiser and --limit go with --model.")
    names = Counter(path.name for path in paths)
    if len(set(paths)) < len(paths):
        raise UserError("A model is named twice.")
    trials = []
    for path, own in zip(paths, _share_out(paths, typed), strict=True):
        # The bare name where it will do, so that reports from other machines match.
        name = path.name if names[path.name] == 1 else str(path)
        subject = model_subject(path, own)
        for flow in flows:
            in_flow = replace(subject, job=replace(subject.job, options=own.compile_options(flow)))
            trials += [
                ModelTrial(flow, target, name, in_flow, not own.inputs, previous=selection.before(target))
                for target in selection.targets
            ]
    return trials


def _share_out(paths: Sequence[Path], typed: ModelOptions) -> list[ModelOptions]:
    """Each model's own options: its file of inputs, and the shapes of the inputs that it has."""
    if len(paths) < 2:
        return [typed] * len(paths)
    if len(typed.inputs) not in {0, 1, len(paths)}:
        raise UserError(f"Give one --inputs for all {len(paths)} models, or one for each, in their order.")
    shares = []
    for index, path in enumerate(paths):
        with errors_about(path):
            names = {value.name for value in real_inputs(read_model(path))}
        inputs = typed.inputs[index : index + 1] or typed.inputs
        shapes = [shape for shape in typed.shapes if parse_shape(shape)[0] in names]
        shares.append(replace(typed, inputs=inputs, shapes=shapes))
    if unused := set(typed.shapes).difference(*(share.shapes for share in shares)):
        raise UserError(f"--shape {min(unused)}: none of the models has that input.")
    return shares


def _check_tensors(model: onnx.ModelProto) -> None:
    for value in (*real_inputs(model), *model.graph.output):
        if value.type.WhichOneof("value") not in {None, "tensor_type"} or (
            value.type.tensor_type.elem_type == onnx.TensorProto.STRING
        ):
            raise UserError(f"{value.name!r} is not a tensor of numbers, so it cannot be compared")
