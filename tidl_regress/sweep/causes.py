"""What a generated model's failure is put down to: a known case, or else its smallest failing piece."""

import hashlib
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from tidl_regress.catalog import Case, Catalog
from tidl_regress.catalog.evidence import State
from tidl_regress.catalog.explain import Explanation, FailedModel
from tidl_regress.catalog.header import STOPPING, Symptom
from tidl_regress.catalog.status import status
from tidl_regress.errors import UserError
from tidl_regress.files import write_whole
from tidl_regress.graphs import Node
from tidl_regress.graphs.view import view
from tidl_regress.harness.models import new_command
from tidl_regress.harness.subject import Subject
from tidl_regress.job import Job
from tidl_regress.options import Config
from tidl_regress.outcome import Basis, Origin, Outcome
from tidl_regress.reduce import Candidate, Check, CheckBudget
from tidl_regress.reduce.passes import remove_nodes
from tidl_regress.reduce.search import OutOfChecks, Search
from tidl_regress.reduce.sizes import shrink_sizes
from tidl_regress.targets import Target

DEFECTS = STOPPING | {Symptom.WRONG_OUTPUT}


@dataclass(frozen=True)
class KnownCauses:
    catalog: Catalog
    _watched: dict[object, list[Case]] = field(default_factory=dict)

    def foresee(
        self, nodes: Sequence[Node], config: Config, origin: Origin, symptoms: frozenset[Symptom]
    ) -> bool:
        """Whether an exact trigger fires, of a case that stands on this target with such a symptom."""
        key = config.target, config.options.flow, config.bits, origin, symptoms
        if key not in self._watched:
            self._watched[key] = [
                case
                for case in self.catalog.cases.values()
                if case.header.trigger == "exact"
                and case.header.symptom in symptoms
                and case.shows_on(origin)
                if status(case, config.target, config.options.flow, config.bits).state.is_issue
            ]
        with suppress(UserError):  # a broken trigger is for `check` to report
            return any(case.suspects(nodes, config) for case in self._watched[key])
        return False

    def explain(
        self, job: Job, target: Target, origin: Origin, outcome: Outcome, log: str
    ) -> list[Explanation]:
        """A log message alone does not excuse a generated model, nor does a case that works on the target."""
        nodes = [*view(job.model, job.inputs).graph]
        failed = FailedModel(nodes, [Config(target, job.options)], log, outcome, origin)

        def stands(case: Case) -> bool:
            standing = status(case, target, job.options.flow, job.options.bits)
            return bool(case.header.trigger) and standing.state is not State.WORKS

        found = [
            replace(each, is_close=each.is_close and stands(each.case))
            for each in failed.explanations(self.catalog)
        ]
        return sorted(found, key=lambda each: not each.is_close)


def seen_to_fail(found: Sequence[Explanation], job: Job, target: Target) -> tuple[str, ...]:
    """Of the cases that a failure resembles, those whose toys fail on the target. The rest are hearsay."""
    standings = {
        each.case.id: status(each.case, target, job.options.flow, job.options.bits) for each in found
    }
    return tuple(
        name for name, each in standings.items() if each.state.is_issue and each.known.basis is Basis.OBSERVED
    )


def smallest_piece(subject: Subject, check: Check, checks: int, *, sizes: bool = False) -> Subject:
    """With as few nodes as `check` allows for the same answer. It keeps the real values, and the options."""
    job = subject.job
    original = Candidate(job.model, job.inputs, subject.reference)
    search = Search(original, check, CheckBudget(checks), lambda _: None, sees_inputs=True)
    with suppress(OutOfChecks):
        remove_nodes(search)
        if sizes:
            shrink_sizes(search)
    return with_toy(subject, search.toy)


def with_toy(subject: Subject, toy: Candidate) -> Subject:
    return replace(subject, job=Job(toy.model, toy.inputs, subject.job.options), reference=toy.reference)


def operators_of(job: Job) -> tuple[str, ...]:
    return tuple(node.op_type for node in job.model.graph.node)


def save_piece(job: Job, folder: Path) -> str:
    """Returns the command that makes it a case. The name comes from the content, so none is overwritten."""
    content = job.model.SerializeToString()
    stem = "_".join([*operators_of(job)[:4], hashlib.sha256(content).hexdigest()[:8]]).lower()
    write_whole(folder / f"{stem}.onnx", content)
    values = np.concatenate(
        [data.ravel() for frame in job.inputs for data in frame.values()] or [np.zeros(1)]
    )
    low, high = (round(float(each), 1) for each in (values.min(), values.max()))
    # A new case is fed values from -1 to 1.
    remark = "" if (low, high) == (-1, 1) else f"  # it failed on inputs from {low:g} to {high:g}"
    return new_command(folder / f"{stem}.onnx", job.options) + remark
