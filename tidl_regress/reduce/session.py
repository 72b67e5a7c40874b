"""One use of `reduce`: the files that it may write, the check, and what the user is told."""

import re
import signal
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from tidl_regress.catalog import PACKAGED_CASES, Catalog
from tidl_regress.catalog.explain import NO_MATCH, FailedModel
from tidl_regress.errors import Unavailable, UserError
from tidl_regress.files import write_whole
from tidl_regress.graphs.view import view
from tidl_regress.harness.models import ModelOptions, model_subject, new_command
from tidl_regress.harness.runner import Runner
from tidl_regress.harness.settings import Settings, choose_flows
from tidl_regress.options import Config, Options
from tidl_regress.reduce.backend_check import BackendCheck
from tidl_regress.reduce.bundle import OWN_FILES, Bundle, as_npz
from tidl_regress.reduce.command_check import CommandCheck
from tidl_regress.reduce.disguise import Names, Values
from tidl_regress.reduce.failure import FailedCheck
from tidl_regress.reduce.reduction import INTERRUPTED, Reduction, reduce_model
from tidl_regress.reduce.scrub import Scrubber
from tidl_regress.reduce.search import UNLIMITED, Attempt, CheckBudget
from tidl_regress.reduce.sketch import Candidate
from tidl_regress.reduce.summary import operators, privacy, steadiness
from tidl_regress.targets import NEWEST, Target, find_soc
from tidl_regress.text import counted

Say = Callable[[str], None]


@dataclass(frozen=True)
class ReduceRequest:
    model: Path
    output: Path
    typed: ModelOptions
    settings: Settings
    command: str | None = None
    flows: Sequence[str] = ()
    budget: CheckBudget = UNLIMITED
    bundle: Path | None = None
    keep_weights: bool = False
    keep_names: bool = False
    cases: Sequence[Path] = ()
    start: Sequence[str] = ()

    @property
    def twin(self) -> Path:
        return self.output.with_name(f"{self.output.stem}.twin.onnx")

    @property
    def inputs(self) -> Path:
        return self.output.with_name(f"{self.output.stem}.inputs.npz")


def carry_out(request: ReduceRequest, catalog: Callable[[], Catalog], say: Say, remark: Say) -> int:
    """Returns the exit status. `say` takes the result, and `remark` the progress."""
    _check_destinations(request)
    # A terminal or pipe that has closed must not cost the result.
    say, remark = (partial(_if_heard, speak) for speak in (say, remark))
    with ExitStack() as stack:
        stack.enter_context(_ending_as_on_ctrl_c())
        check: BackendCheck | CommandCheck
        if request.command is None:
            check = backend = _open_backend(request, stack, remark)
            subject = backend.original
        else:
            check, backend = CommandCheck(request.command, request.settings.timeout), None
            subject = model_subject(request.model, request.typed)
        # A command is given no inputs, so one frame is enough to show that a model runs.
        frames = slice(None if backend else 1)
        original = Candidate(subject.job.model, subject.job.inputs[frames], subject.reference[frames])
        remark(f"Checking {request.model}.")
        try:
            reduction = reduce_model(
                original,
                check,
                request.budget,
                sees_inputs=bool(backend),
                start=request.start,
                causes=partial(_known_causes, backend, catalog),
                watch=lambda step: remark(_progress(step)),
                warn=remark,
            )
        except Unavailable as error:
            raise UserError(str(error)) from None
        if backend and not reduction.stopped:
            backend.insist_on_more_than_noise()
        status = _deliver(request, original, reduction, backend, catalog, say)
    return 130 if reduction.stopped == INTERRUPTED else status


def _open_backend(request: ReduceRequest, stack: ExitStack, remark: Say) -> BackendCheck:
    backend, selection = request.settings.resolve()
    flows = choose_flows(request.flows, backend)
    if len(selection.targets) != 1 or len(flows) != 1:
        raise UserError("A model is reduced for one release, one SoC and one flow. Name one of each.")
    # Not in the cache, which would keep a copy of the private model for a fortnight.
    store = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="tidl_")))
    runner = stack.enter_context(Runner(backend, store=store))
    target = selection.targets[0]
    for line in (
        *selection.notes,
        f"Backend {backend.origin} for {target}: results are {backend.origin.words}.",
    ):
        remark(line)
    return BackendCheck(runner, target, model_subject(request.model, request.typed, flows[0]))


def _check_destinations(request: ReduceRequest) -> None:
    """Before the search, which may take hours."""
    words = re.split(r"[\s;&|<>()'\"=]+", request.command or "")
    guard = request.typed.guard([request.model], request.cases, request.settings.tools_python, *words)
    guard.file("-o", request.output)  # first, since the others are named after it
    for path in (request.twin, request.inputs):
        guard.file("-o", path)
    if request.bundle:
        guard.folder("--bundle", request.bundle, if_occupied="All that is in a bundle gets posted.")
        for name in OWN_FILES:
            guard.file("--bundle", request.bundle / name)


@contextmanager
def _ending_as_on_ctrl_c() -> Iterator[None]:
    """So that a job's time limit or a closed terminal leaves no check running and no model in /tmp."""
    endings = [
        number for number in (signal.SIGTERM, signal.SIGHUP) if signal.getsignal(number) is signal.SIG_DFL
    ]
    for number in endings:
        signal.signal(number, signal.default_int_handler)
    try:
        yield
    finally:
        for number in endings:
            signal.signal(number, signal.SIG_DFL)


def _if_heard(speak: Say, line: str) -> None:
    with suppress(OSError):
        speak(line)


def _progress(step: Attempt) -> str:
    if step.number == 1:
        found = str(step.answer or "passes")
    elif isinstance(step.answer, FailedCheck) and not step.same:
        found = f"not the same: {step.answer.what}"
    else:
        found = "fails" if step.same else "passes"
    size = counted(len(step.toy.model.graph.node), "node")
    return f"check {step.number:<3} {step.doing:<25}{size:>12}  {found}"


def _deliver(
    request: ReduceRequest,
    original: Candidate,
    reduction: Reduction,
    backend: BackendCheck | None,
    catalog: Callable[[], Catalog],
    say: Say,
) -> int:
    toy, disguise, failure = reduction.toy, reduction.disguise, reduction.answer
    before, after = (counted(len(each.model.graph.node), "node") for each in (original, toy))
    say(f"Reduced {before} to {after} in {counted(reduction.checks, 'check')}: {operators(toy.model)}.")
    if reduction.stopped:
        say(f"The search was cut short ({reduction.stopped}), so a smaller model may fail too.")
    is_unsteady = reduction.wavers and request.budget.tries == 1
    if is_unsteady:
        say(
            f"The check wavers. {steadiness(reduction)} A pass proves little then, so the result may be too "
            "large or rest on chance. With --tries 5, a model has to pass five times."
        )
    if reduction.twin:
        write_whole(request.twin, reduction.twin.toy.model.SerializeToString())
        say(f"Wrote {request.twin}, which passes: the same with {reduction.twin.change}.")
    elif request.twin.exists():
        say(f"No twin was found; {request.twin} is not from this run.")
    if refusal := _refusal(request, reduction):
        say(refusal)
        return 1

    write_whole(request.output, toy.model.SerializeToString())
    say(f"Wrote {request.output} ({counted(toy.model.ByteSize(), 'byte')}). {privacy(disguise)}")
    if not isinstance(failure, FailedCheck):
        say(
            "It was NOT checked in that form, so it may not fail."
            + (" No bundle was written." * bool(request.bundle))
        )
        return 1
    if backend and disguise.values is not Values.RANDOM:
        write_whole(request.inputs, as_npz(toy.inputs))
        say(f"Wrote {request.inputs}, the --inputs with which it fails.")
    basis = backend.runner.backend.origin.label if backend else "observed by your check"
    say(f"{basis.capitalize()}: {failure}. {steadiness(reduction)}")
    matches = _failed(toy, failure, backend).explanations(catalog())
    for line in [*map(str, matches)] or [NO_MATCH]:
        say(line)
    if not any(match.is_close for match in matches):
        twin = ["--twin", str(request.twin)] if reduction.twin else []
        options = backend.options_for(toy) if backend else Options()
        say(f"To make a case: {new_command(request.output, options, *twin)}")
    if request.bundle:
        private_paths = [request.model, request.output, request.bundle, *request.typed.inputs]
        scrub = Scrubber(original.model, toy.model, private_paths, request.settings.board or "")
        # A team's own cases are not for a public post.
        public = [match for match in matches if match.case.folder.parent == PACKAGED_CASES.resolve()]
        bundle = Bundle(reduction, failure, backend, request.settings.timeout, public, scrub)
        for name, content in bundle.files().items():
            write_whole(request.bundle / name, content)
        say(f"Wrote the bundle {request.bundle}. Read post.md and log.txt before you post it.")
    return int(is_unsteady)


def _refusal(request: ReduceRequest, reduction: Reduction) -> str | None:
    needs = {}
    if reduction.disguise.values >= Values.REAL_WEIGHTS and not request.keep_weights:
        activations = " and activations" if reduction.disguise.values is Values.REAL else ""
        needs["--keep-weights"] = f"the real weights{activations}"
    if reduction.disguise.names is Names.REAL and not request.keep_names:
        needs["--keep-names"] = "the real names"
    if not needs:
        return None
    verb = "was seen only with" if reduction.stopped or reduction.wavers else "needs"
    return (
        f"The failure {verb} {' and '.join(needs.values())}, so {request.output} was not written. "
        f"To have it with them, add {' '.join(needs)}."
    )


def _known_causes(
    backend: BackendCheck | None, catalog: Callable[[], Catalog], toy: Candidate, failure: object
) -> frozenset[str]:
    if not (backend and isinstance(failure, FailedCheck)):
        return frozenset()
    matches = _failed(toy, failure, backend).explanations(catalog())
    return frozenset(match.case.id for match in matches if match.is_close)


def _failed(toy: Candidate, failure: FailedCheck, backend: BackendCheck | None) -> FailedModel:
    nodes = list(view(toy.model, toy.inputs).graph.all_nodes())
    if backend:
        config = Config(backend.target, backend.options_for(toy))
        return FailedModel(nodes, [config], failure.log, failure.outcome, backend.runner.backend.origin)
    # What the command compiles for is not known.
    return FailedModel(nodes, [Config(Target(NEWEST, find_soc(soc))) for soc in NEWEST.socs], failure.log)
