"""Runs jobs on a backend: each only once, and only after a known-good model has passed there."""

import hashlib
import shutil
import signal
from collections import OrderedDict
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Self

from tidl_regress.backends.base import Backend, Run, Tools
from tidl_regress.backends.known_good import known_good_job
from tidl_regress.errors import BrokenInstall
from tidl_regress.files import cache_home, source_digest
from tidl_regress.graphs.cpu import run_on_cpu
from tidl_regress.harness.store import RunStore
from tidl_regress.harness.subject import Subject
from tidl_regress.harness.tracing import locate
from tidl_regress.job import Job
from tidl_regress.logs.failures import telling_lines
from tidl_regress.outcome import Flow, Kind, Stage
from tidl_regress.results.report import Seen
from tidl_regress.targets import Target

REMEMBERED_RUNS = 256
REMEMBERED_PREDICTIONS = 16
"""Fewer, since outputs can be large and a prediction is soon made again."""
_OUT_OF_ROOM = ("No space left on device", "Cannot allocate memory", "bad_alloc", "MemoryError")


@dataclass(frozen=True)
class Finished:
    run: Run
    folder: Path | None
    cached: bool
    """From an earlier invocation, or another process of this one."""


class Runner:
    def __init__(self, backend: Backend, *, use_cache: bool = True, store: Path | None = None) -> None:
        """`store` is where runs are kept, in place of the user's cache."""
        self.backend = backend
        self._use_cache = use_cache and backend.last_stage is not Stage.BOARD
        self._store = RunStore(store or cache_home() / "runs") if not backend.origin.is_prediction else None
        self._checked: dict[tuple[Target, Flow], Tools | BrokenInstall] = {}
        self._remembered: OrderedDict[str, Finished] = OrderedDict()
        if self._store:
            self._store.prune()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.backend.close()

    def tools(self, target: Target, flow: Flow = Flow.ONNXRT) -> Tools:
        """Raises BrokenInstall unless the tools pass their probes and get a known-good model right."""
        if (target, flow) not in self._checked:
            try:
                self._checked[target, flow] = self._check(target, flow)
            except BrokenInstall as error:
                self._checked[target, flow] = error
        found = self._checked[target, flow]
        if isinstance(found, BrokenInstall):
            raise found.with_traceback(None)
        return found

    def observe(self, subject: Subject, target: Target, *, fresh: bool = False) -> Seen:
        finished = self.run(subject.job, target, fresh=fresh)
        outcome, run = subject.assess(finished.run, target), finished.run
        located = locate(self.backend, subject, target, run, finished.folder)
        return Seen(
            outcome=outcome,
            digest=subject.job.digest,
            cached=finished.cached,
            artifacts=finished.folder,
            compile_seconds=run.compile_seconds,
            notes=(*run.notes, *located, *subject.advice(outcome)),
            log_lines=() if outcome.kind is Kind.OK else tuple(telling_lines(run.log)),
        )

    def run(self, job: Job, target: Target, *, fresh: bool = False) -> Finished:
        """`fresh` runs it again, whatever is remembered or cached."""
        tools = self.tools(target, job.options.flow)
        parts = (
            source_digest("backends", "logs"),  # how the tools are driven, and how their logs are read
            self.backend.origin,
            tools.fingerprint,
            self.backend.scope(target),
            job.digest,
        )
        key = hashlib.sha256(repr(parts).encode()).hexdigest()
        if fresh or key not in self._remembered:
            stored = self._store.load(key) if self._store and self._use_cache and not fresh else None
            self._remembered[key] = (
                Finished(*stored, cached=True) if stored else self._execute(job, target, key)
            )
            if len(self._remembered) > (REMEMBERED_RUNS if self._store else REMEMBERED_PREDICTIONS):
                self._remembered.popitem(last=False)
        return self._remembered[key]

    def _execute(self, job: Job, target: Target, key: str) -> Finished:
        if self._store is None:
            return Finished(self.backend.run(job, target, Path()), None, cached=False)
        folder = self._store.new_folder(key)
        run = self.backend.run(job, target, folder)
        reusable = self.backend.last_stage is not Stage.BOARD and not _owed_to_the_machine(run)
        self._store.save(key, run, folder, reusable)
        return Finished(run, folder, cached=False)

    def _check(self, target: Target, flow: Flow) -> Tools:
        tools = self.backend.tools(target)
        if self._store:
            subject, folder = known_good(flow), self._store.new_folder("known-good")
            outcome = subject.assess(run := self.backend.run(subject.job, target, folder))
            if outcome.kind is not Kind.OK:
                cause = f"A known-good model fails on {target}: {outcome}. See {folder}."
                raise BrokenInstall(cause, self.backend.way_out(run), logs=folder)
            shutil.rmtree(folder, ignore_errors=True)
        return tools


@cache
def known_good(flow: Flow = Flow.ONNXRT) -> Subject:
    job = known_good_job(flow)
    return Subject(job, run_on_cpu(job.model, job.inputs), frozenset({"conv", "y"}))


def _owed_to_the_machine(run: Run) -> bool:
    """A timeout, a kill for want of memory or a full disk says more about the moment than about the job."""
    if run.failure is None:
        return False
    killed = run.failure.detail == signal.strsignal(signal.SIGKILL)
    return run.failure.kind is Kind.HANG or killed or any(words in run.log for words in _OUT_OF_ROOM)
