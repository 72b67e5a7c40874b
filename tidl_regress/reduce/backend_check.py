"""Asks a backend whether a model fails, and in which way."""

import re
import tempfile
from collections.abc import Iterable
from dataclasses import replace
from itertools import islice
from pathlib import Path

import onnx

from tidl_regress.backends.base import Run
from tidl_regress.compare import LIMITS
from tidl_regress.errors import UserError
from tidl_regress.graphs.names import with_plain_names
from tidl_regress.harness.runner import Runner
from tidl_regress.harness.subject import Subject
from tidl_regress.job import Job
from tidl_regress.logs.facts import read_facts
from tidl_regress.logs.failures import lines
from tidl_regress.logs.pasted import Log
from tidl_regress.logs.signature import flatten
from tidl_regress.options import NAME_LISTS, Options
from tidl_regress.outcome import Kind, Outcome
from tidl_regress.reduce.failure import FailedCheck, Passes
from tidl_regress.reduce.sketch import Candidate, names_in
from tidl_regress.targets import Target

PATIENCE = 20
"""Checks in which to find an error that is more than noise, where the original's is not."""
NOISE = "only rounding noise"

_COMPLAINT = re.compile(
    r"error|fail|abort|overflow|segmentation|\(\): invalid|corrupt|terminate called", re.I
)
_ASIDE = re.compile(r"\d+ +errors|^\[tidl-regress\]", re.I)
"""Lines that only count or repeat what went before."""


class BackendCheck:
    def __init__(self, runner: Runner, target: Target, original: Subject) -> None:
        self.runner, self.target, self.original = runner, target, original
        self._names = names_pattern(names_in_logs(original.job.model))
        self.limit = original.limit or LIMITS[original.job.options.bits]
        self._calls, self._only_noise = 0, False

    def __call__(self, toy: Candidate) -> FailedCheck | None:
        self._calls += 1
        if self._calls > PATIENCE:
            self.insist_on_more_than_noise()
        job = Job(toy.model, toy.inputs, self.options_for(toy))
        run = self._run(job)
        outcome = replace(self.original, job=job, reference=toy.reference).assess(run, self.target)
        if outcome.kind is Kind.OK:
            if self._calls == 1:
                raise Passes(self._passes(outcome))
            return None
        if outcome.kind.is_over_the_limit:
            is_noise = outcome.kind is Kind.ACCURACY_LOSS
            if is_noise and self._calls > 1:
                return FailedCheck(NOISE)
            self._only_noise = is_noise
            if self.runner.backend.origin.is_prediction:
                raise UserError(
                    f"The embedded backend predicts {outcome}. It models only healthy arithmetic, so that is "
                    "quantisation noise, and there is no defect to keep."
                )
            # The whole model's noise may hide a defect that a part of it shows.
            outcome = replace(outcome, kind=Kind.WRONG_OUTPUT)
        words = _telling_words(run, outcome, self._names)
        if outcome.kind is Kind.FALLBACK and (reason := self._first_refusal(run.log)):
            words, outcome = (_words(self._names.sub("0", reason)),), replace(outcome, detail=reason)
        return FailedCheck(f"{outcome.kind} at {outcome.stage}", words, run.log, outcome)

    def options_for(self, toy: Candidate) -> Options:
        """Lists of names follow the nodes: they lose those that went, and are renamed with the rest."""
        options = self.original.job.options
        if toy.model is self.original.job.model:
            return options
        new = toy.new_names or {name: name for name in names_in(toy.model)}
        lists = {
            option: ", ".join(new[name] for name in options.listed(option) if name in new)
            for option in NAME_LISTS
            if option in options.tidl
        }
        return options.updated(lists)

    def insist_on_more_than_noise(self) -> None:
        if self._only_noise:
            raise UserError(
                "Neither the model nor the parts tried have more error than healthy rounding is predicted to "
                "give them, so there is no defect to keep. Try --bits 16, where noise hides less."
            )

    def _run(self, job: Job) -> Run:
        """On tools that the runner has vouched for. It would also keep every run's outputs in memory."""
        self.runner.tools(self.target, job.options.flow)
        with tempfile.TemporaryDirectory(prefix="tidl_") as folder:
            return self.runner.backend.run(job, self.target, Path(folder, "run"))

    def _first_refusal(self, log: str) -> str:
        if self.runner.backend.origin.is_prediction:
            return log.partition("\n")[0]  # its log is nothing but refusals
        return next((f"{no.reason} {no.operator or ''}".strip() for no in read_facts(Log(log)).refused), "")

    def _passes(self, outcome: Outcome) -> str:
        said = f"The model passes on {self.target} ({self.runner.backend.origin.words}): {outcome}."
        if self.runner.backend.origin.is_prediction:
            return f"{said} The embedded backend shows no crash, hang or wrong kernel; TI's tools do."
        return f"{said} Give the --bits, --option, --optimiser and --inputs with which it fails."


def names_in_logs(model: onnx.ModelProto) -> set[str]:
    """As they are, and as TI's tools are given them."""
    graph = model.graph
    bare = onnx.helper.make_graph(graph.node, graph.name, graph.input, graph.output)
    return names_in(model).union(with_plain_names(onnx.ModelProto(graph=bare))[1].values()) - {""}


def names_pattern(names: Iterable[str]) -> re.Pattern[str]:
    """Finds them whole, or as a part of a name that the tools made, such as `logits_netFormat`."""
    either = "|".join(map(re.escape, sorted(names, key=len, reverse=True))) or "(?!)"
    return re.compile(f"(?<![A-Za-z0-9])(?:{either})(?![A-Za-z0-9])")


def _telling_words(run: Run, outcome: Outcome, names: re.Pattern[str]) -> tuple[str, ...]:
    """Of the message that ended the run, which many causes may share, and of the log's first complaint."""
    complaints = (line for line in lines(run.log) if _COMPLAINT.search(line) and not _ASIDE.search(line))
    # A line may have passed only because a name has "error" in it.
    telling = list(islice(filter(_COMPLAINT.search, (names.sub("0", line) for line in complaints)), 1))
    if run.failure:
        # A long message is stored without its middle, and where that starts depends on the names in it.
        start, gap, end = outcome.detail.partition(" ... ")
        whole = gap and re.search(f"{re.escape(start)}.*?{re.escape(end)}", flatten(run.log))
        telling.insert(0, names.sub("0", whole[0] if whole else outcome.detail))
    return tuple(dict.fromkeys(map(_words, telling)))


def _words(line: str) -> str:
    """Every name that a toy is given has a digit in it, so it goes with the numbers and paths."""
    tokens = (token.strip("._-") for token in re.findall(r"[\w./-]+", line) if not re.search(r"[\d/]", token))
    return " ".join(filter(None, tokens))
