"""A sweep as trials: one for each model and target, run a batch at a time."""

import hashlib
import time
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from tidl_regress.backends.base import Backend
from tidl_regress.catalog.header import STOPPING
from tidl_regress.errors import Unavailable, UserError
from tidl_regress.files import cache_home
from tidl_regress.graphs.cpu import run_on_cpu
from tidl_regress.graphs.view import view
from tidl_regress.harness.runner import Runner
from tidl_regress.harness.subject import Subject
from tidl_regress.harness.trials import Trial
from tidl_regress.job import Job
from tidl_regress.logs.failures import telling_lines
from tidl_regress.offload import predict
from tidl_regress.offload.preconditions import unloadable
from tidl_regress.options import Config
from tidl_regress.outcome import Flow, Kind, Origin, Outcome, Stage
from tidl_regress.reduce import Candidate
from tidl_regress.results.changes import Change, Effect, classify, state
from tidl_regress.results.report import Result, Swept
from tidl_regress.results.verdict import Verdict
from tidl_regress.sweep.causes import (
    KnownCauses,
    operators_of,
    save_piece,
    seen_to_fail,
    smallest_piece,
    with_toy,
)
from tidl_regress.sweep.observations import SweepFile, nearest_record
from tidl_regress.sweep.packs import HEALTHY, Member, Observed, observe_alone, observe_packed
from tidl_regress.sweep.pinned import Pinned
from tidl_regress.targets import Selection, Target

BATCH = 150
"""The most models that go to one worker at a time."""
PIECE_CHECKS = 12
OUT_OF_TIME = "--max-seconds ran out"


@dataclass
class Sweep:
    """What was asked for, and what its batches share."""

    models: Sequence[Pinned]
    causes: KnownCauses
    private: Sequence[Path] = ()
    """Folders that may hold a team's own observations."""
    seconds: float | None = None
    by_name: bool = False
    """Models that are named run alone, and keep their artifacts."""
    _began: float | None = None
    _in_time: dict[str, bool] = field(default_factory=dict)
    _records: dict[tuple[Target, Origin], tuple[str, SweepFile] | None] = field(default_factory=dict)

    def trials(self, backend: Backend, selection: Selection, flows: Sequence[Flow]) -> list["SweepTrial"]:
        """Batch by batch, so that the targets keep step when time runs out."""
        if list(flows) != [Flow.ONNXRT] or backend.last_stage is Stage.BOARD:
            raise UserError(
                "The sweep runs in the ONNX Runtime flow, on the host.", "Drop --flow and --board."
            )
        by_code = {
            (each.release, backend.origin.has_c7x and each.soc): each for each in reversed(selection.targets)
        }
        targets = [each for each in selection.targets if each in by_code.values()]
        return [
            SweepTrial(Flow.ONNXRT, target, model, batch, previous=selection.before(target))
            for batch in self._batches()
            for target in targets
            for model in batch.models
        ]

    def has_time_for(self, batch: str) -> bool:
        self._began = self._began or time.monotonic()
        return self._in_time.setdefault(
            batch, not self.seconds or time.monotonic() - self._began < self.seconds
        )

    def recorded(self, model_id: str, job: Job, target: Target, origin: Origin) -> tuple[str, Outcome | None]:
        """The nearest release that has a record, and what became of this model there."""
        if (target, origin) not in self._records:
            self._records[target, origin] = nearest_record(target, origin, self.private)
        release, record = self._records[target, origin] or ("", None)
        return release, record.outcome(model_id, job.digest) if record else None

    def _batches(self) -> list["Batch"]:
        if self.by_name:
            return [Batch(self, model.id, [model]) for model in self.models]
        alike: dict[str, list[Pinned]] = defaultdict(list)
        for model in sorted(self.models, key=lambda each: _shuffled(each.id)):
            drawn = model.generated
            words = [f"{model.bits}bit", f"scale{model.scale_type}"]
            words += [f"{each.domain or 'opset'}{each.version}" for each in drawn.model.opset_import]
            words += ["optimiser"] * drawn.optimiser + ["prequantised"] * bool(drawn.needs)
            alike["-".join(words)].append(model)
        batches = [
            Batch(self, f"{name}-{index}", models[index::count])
            for name, models in alike.items()
            for count in [-(-len(models) // BATCH)]
            for index in range(count)
        ]
        return sorted(batches, key=lambda batch: _shuffled(batch.name))


def _shuffled(name: str) -> bytes:
    """An order in which any first part is a fair sample."""
    return hashlib.sha256(name.encode()).digest()


@dataclass
class Batch:
    """Models with the same options and opset, which can therefore be packed."""

    sweep: Sweep
    name: str
    models: Sequence[Pinned]
    _observed: dict[Target, dict[str, Observed | str]] = field(default_factory=dict)

    def observed(self, runner: Runner, target: Target) -> dict[str, Observed | str]:
        """By id: what became of the model, or why it was not run."""
        if target not in self._observed:
            runner.tools(target)  # a broken install fails here, before any model is built
            origin = runner.backend.origin
            found = {each.id: self._member(each, target, origin) for each in self.models}
            members = {name: each for name, each in found.items() if isinstance(each, Member)}
            reasons = {name: each for name, each in found.items() if isinstance(each, str)}
            self._observed[target] = {**reasons, **observe_packed(runner, members, target)}
        return self._observed[target]

    def _member(self, model: Pinned, target: Target, origin: Origin) -> Member | str:
        job = model.job(target)
        viewed, config = view(job.model), Config(target, job.options)
        foreseen = predict(viewed, config) if origin.has_c7x else None
        if reason := unloadable(job.model, target.release, foreseen.placement.arm if foreseen else None):
            return reason
        subject = Subject(job, run_on_cpu(job.model, job.inputs))
        if before := self.sweep.recorded(model.id, job, target, origin)[1]:
            confirmed = before if before.kind is Kind.WRONG_OUTPUT and before.error else None
            return Member(subject, before.placement, not (confirmed or before.kind in HEALTHY), confirmed)
        is_risky = (
            origin.is_prediction
            or bool(foreseen and foreseen.errors)
            or self.sweep.causes.foresee([*viewed.graph], config, origin, STOPPING)
        )
        return Member(subject, foreseen.placement if foreseen else None, is_risky)


@dataclass(frozen=True)
class SweepTrial(Trial):
    model: Pinned
    batch: Batch

    @property
    def labels(self) -> dict[str, str]:
        return {
            "case": self.model.id,
            "variant": "default",
            "title": " > ".join(self.model.generated.operators),
        }

    @property
    def group(self) -> str:
        return self.batch.name

    def by_itself(self) -> "SweepTrial":
        return replace(
            self,
            batch=Batch(replace(self.batch.sweep, seconds=None, _in_time={}), self.model.id, [self.model]),
        )

    def result(self, runner: Runner, *, fresh: bool = False) -> Result:
        result = super().result(runner, fresh=fresh)
        return result.model_copy(update={"is_case": False, "sweep": result.sweep or self._swept})

    @cached_property
    def _swept(self) -> Swept:
        return Swept(nodes={node.name: node.op_type for node in self.model.generated.model.graph.node})

    def _judge(self, runner: Runner, fresh: bool) -> dict[str, Any]:
        sweep, origin = self.batch.sweep, runner.backend.origin
        seen = (
            self.batch.observed(runner, self.target)[self.model.id]
            if sweep.has_time_for(self.group)
            else OUT_OF_TIME
        )
        if isinstance(seen, str):
            return {"verdict": Verdict.NOT_RUN, "reason": seen}
        job, outcome, finished = self.model.job(self.target), seen.outcome, seen.finished
        fields: dict[str, Any] = {
            "digest": job.digest,
            "cached": finished.cached,
            "artifacts": finished.folder,
        }
        swept = self._swept.model_copy(update={"packed": seen.packed})
        if origin.is_prediction:
            return {
                **fields,
                "outcome": outcome,
                "verdict": Verdict.PREDICTED,
                "reason": f"predicted {outcome}",
            }
        if outcome.kind not in HEALTHY:
            subject = Subject(job, run_on_cpu(job.model, job.inputs))
            swept = swept.model_copy(update=self._cause(runner, subject, seen))
            fields["log_lines"] = tuple(telling_lines(finished.run.log))
            if sweep.by_name:
                kept = runner.observe(subject, self.target, fresh=True)
                fields |= {"artifacts": kept.artifacts, "notes": kept.notes}
        where, before = self._before(runner, job)
        verdict, change = _verdict(before, outcome, is_explained=bool(swept.known_as))
        known = f"{origin.tells(state(before))} on {where}" if before else "nothing known"
        reason = origin.tells(outcome) + (f"; {change}" if change else "")
        return {
            **fields,
            "outcome": outcome,
            "sweep": swept,
            "known": known,
            "verdict": verdict,
            "reason": reason,
        }

    def _cause(self, runner: Runner, subject: Subject, seen: Observed) -> dict[str, object]:
        causes, origin = self.batch.sweep.causes, runner.backend.origin
        found = causes.explain(subject.job, self.target, origin, seen.outcome, seen.finished.run.log)
        if found and found[0].is_close:
            return {"known_as": found[0].case.id}

        def failure(toy: Candidate) -> str | None:
            if toy.model is subject.job.model:
                return state(seen.outcome)
            outcome = observe_alone(runner, with_toy(subject, toy), self.target).outcome
            return None if outcome.kind in HEALTHY else state(outcome)

        # A piece may lack what the model's own options promise, such as a quantiser at each tensor.
        piece = (
            subject.job if self.model.generated.needs else smallest_piece(subject, failure, PIECE_CHECKS).job
        )
        return {
            "resembles": seen_to_fail(found, subject.job, self.target),
            "piece": operators_of(piece),
            "command": save_piece(piece, cache_home() / "pieces"),
        }

    def _before(self, runner: Runner, job: Job) -> tuple[str, Outcome | None]:
        """This release's record, or else the release before in this run, or else an ancestor's record."""
        release, stored = self.batch.sweep.recorded(self.model.id, job, self.target, runner.backend.origin)
        if self.previous and not (stored and release == self.target.release.id):
            with suppress(UserError, Unavailable):
                earlier = self.batch.observed(runner, self.previous)[self.model.id]
                if not isinstance(earlier, str) and self.model.job(self.previous).digest == job.digest:
                    return f"{self.previous.release} in this run", earlier.outcome
        return release + " (inferred for this release)" * (release != self.target.release.id), stored


def _verdict(before: Outcome | None, seen: Outcome, is_explained: bool) -> tuple[Verdict, str]:
    """With words on the change, if there is one. No case excuses a model that used to work."""
    change, words = classify(before, seen) if before else (Change.NO_BASELINE, "")
    fails, failed = seen.kind not in HEALTHY, bool(before and before.kind not in HEALTHY)
    if change.effect is Effect.WORSE or change is Change.OTHER_FAILURE:
        return Verdict.CHANGED if failed else Verdict.REGRESSED, words
    if fails:
        return Verdict.KNOWN if is_explained or failed else Verdict.NEW, ""
    if failed and change in {Change.FIXED, Change.MOVED_TO_ARM}:
        return Verdict.FIXED if change is Change.FIXED else Verdict.MOVED_TO_ARM, words
    return Verdict.PASS, ""
