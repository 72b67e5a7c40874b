"""run.json: the results of one run. docs/file-formats.md describes it."""

from collections.abc import Iterable
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Literal

from pydantic import Field, SerializerFunctionWrapHandler, field_serializer, field_validator

from tidl_regress.outcome import Basis, Flow, Kind, Origin, Outcome, Stage
from tidl_regress.results.verdict import FAILING, Verdict
from tidl_regress.stored import FORMAT, Document, Record

NO_TOY = "the case has no toy"

_NOTHING_RAN = {"kind": None}


class Seen(Record):
    """One model's run."""

    outcome: Outcome | None = None
    digest: str | None = None
    """Of the model, its inputs and its options."""
    cached: bool = False
    artifacts: Path | None = None
    compile_seconds: float | None = None
    notes: tuple[str, ...] = ()
    log_lines: tuple[str, ...] = ()

    # In the file `outcome.kind` is always there, and null when nothing ran.
    @field_serializer("outcome", mode="wrap")
    def _write_outcome(self, outcome: Outcome | None, write: SerializerFunctionWrapHandler) -> Any:
        return write(outcome) if outcome else _NOTHING_RAN

    @field_validator("outcome", mode="before")
    @classmethod
    def _read_outcome(cls, stored: Any) -> Any:
        return None if stored == _NOTHING_RAN else stored


class Swept(Record):
    """What only a model of the sweep has."""

    nodes: dict[str, str]
    """Their operators, by name."""
    packed: bool = False
    """It shared its compile with other models."""
    known_as: str | None = None
    """The case that explains its failure."""
    resembles: tuple[str, ...] = ()
    """Where none does, the cases seen on this target whose trigger and symptom fit, but not closely."""
    piece: tuple[str, ...] = ()
    """Where no case does, the operators of the smallest piece that fails likewise."""
    command: str | None = None
    """Makes that piece a case."""


class Result(Seen):
    case: str
    is_case: bool = True
    """False for a user's own model or one of the sweep, which `case` then names."""
    title: str = ""
    variant: str = "default"
    flow: Flow = Flow.ONNXRT
    sdk: str = Field(pattern=r"^[0-9]{2}(_[0-9]{2}){3}$")
    soc: str = Field(pattern=r"^[a-z0-9]+$")
    backend: Origin
    last_stage: Stage = Stage.HOST
    basis: Basis | None = None
    """Of the outcome: observed or predicted. None when nothing ran."""
    origin: str | None = None
    """The basis and the backend in words, such as "observed on a source build"."""
    verdict: Verdict
    reason: str
    cut_short: bool = False
    """It would have run, had the board not been lost."""
    known: str = "nothing known"
    """What was known before, in words, with its own basis."""
    known_issue: Literal["on this target", "inferred"] | None = None
    fingerprint: str | None = None
    runtime: str | None = None
    twin: Seen | None = None
    sweep: Swept | None = None

    @property
    def is_users_model(self) -> bool:
        return not (self.is_case or self.sweep)

    @property
    def fails(self) -> bool:
        """A case's toy may be predicted to fail, as its case says. A user's model may not."""
        is_bad_model = self.is_users_model and self.outcome is not None and self.outcome.kind is not Kind.OK
        return self.verdict in FAILING or (self.verdict is Verdict.PREDICTED and is_bad_model)

    @property
    def row(self) -> str:
        """What was run, without where."""
        details = [word for word in (self.variant, self.flow.value) if word not in {"default", Flow.ONNXRT}]
        return f"{self.case}[{'-'.join(details)}]" if details else self.case


class RunReport(Document):
    created: datetime
    complete: bool
    """False if the run stopped before every selected item had its result."""
    notes: tuple[str, ...]
    tidl_runs: int
    """How many results come from TIDL itself: TI's tools, or a source build."""
    results: list[Result]

    @classmethod
    def of(cls, results: Iterable[Result], notes: Iterable[str] = (), complete: bool = True) -> "RunReport":
        listed = list(results)
        return cls(
            format=FORMAT,
            created=datetime.now(UTC).replace(microsecond=0),
            complete=complete and not any(result.cut_short for result in listed),
            notes=tuple(notes),
            tidl_runs=sum(result.backend.runs_tidl and result.outcome is not None for result in listed),
            results=listed,
        )
