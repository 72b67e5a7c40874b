"""The vocabulary: what a run can end in, and how the project knows a thing."""

from dataclasses import dataclass
from enum import StrEnum


class Basis(StrEnum):
    """The three kinds of knowledge. They are never mixed."""

    REPORTED = "reported"
    OBSERVED = "observed"
    PREDICTED = "predicted"


class Origin(StrEnum):
    """The backend that gave a result, and so what the result means."""

    TIDL = "tidl"
    SOURCE_BUILD = "source-build"
    """TI's published source, built without the closed memory planner and the C7x's own kernels."""
    ARM = "arm"
    EMBEDDED = "embedded"

    @property
    def is_prediction(self) -> bool:
        return self is Origin.EMBEDDED

    @property
    def basis(self) -> Basis:
        return Basis.PREDICTED if self.is_prediction else Basis.OBSERVED

    @property
    def runs_tidl(self) -> bool:
        return self in {Origin.TIDL, Origin.SOURCE_BUILD}

    @property
    def has_c7x(self) -> bool:
        """If not, only ONNX Runtime's own cases can show, and every SoC is alike."""
        return self is not Origin.ARM

    @property
    def flag(self) -> str:
        """The value of --backend that leads to it."""
        return Origin.TIDL if self.runs_tidl else self

    @property
    def words(self) -> str:
        return _ORIGINS[self][0]

    @property
    def scope(self) -> str:
        """What its results are and are not, in full sentences."""
        return f"These results were {self.words}. {_ORIGINS[self][1]}".rstrip()

    @property
    def comparison_title(self) -> str:
        return _ORIGINS[self][2]

    @property
    def label(self) -> str:
        """For a single line. A bare "observed" would pass a source build off as TI's tools."""
        return self.words if self is Origin.SOURCE_BUILD else self.basis

    def tells(self, what: object) -> str:
        return f"{self.label}{':' * (self.label != self.basis)} {what}"


_ORIGINS = {
    Origin.TIDL: ("observed with TI's tools", "", "TIDL release qualification"),
    Origin.SOURCE_BUILD: (
        "observed on a source build",
        "It has no memory planner and no C7x kernels, so it never qualifies a release.",
        "Source-build comparison",
    ),
    Origin.ARM: (
        "observed on stock ONNX Runtime",
        "They say nothing about TIDL itself.",
        "Arm-only comparison",
    ),
    Origin.EMBEDDED: (
        "predicted by the embedded backend",
        "They are PREDICTIONS: none of TI's tools ran.",
        "Predicted comparison",
    ),
}


class Flow(StrEnum):
    """The way a model reaches TIDL. The harness runs the first two; reports cover all four."""

    ONNXRT = "onnxrt"
    TIDLRT = "tidlrt"
    TFLITE = "tflite"
    TVM = "tvm"


class Stage(StrEnum):
    COMPILE = "compile"
    HOST = "host"
    BOARD = "board"


class Kind(StrEnum):
    OK = "ok"
    FALLBACK = "fallback"
    COMPILE_ERROR = "compile-error"
    CRASH = "crash"
    HANG = "hang"
    RUNTIME_ERROR = "runtime-error"
    WRONG_SHAPE = "wrong-shape"
    WRONG_OUTPUT = "wrong-output"
    ACCURACY_LOSS = "accuracy-loss"
    """Over the limit, but by no more than healthy rounding explains."""

    @property
    def is_over_the_limit(self) -> bool:
        return self in {Kind.WRONG_OUTPUT, Kind.ACCURACY_LOSS}


@dataclass(frozen=True)
class Placement:
    """Where the nodes went, by name."""

    subgraphs: tuple[tuple[str, ...], ...] = ()
    arm: tuple[str, ...] = ()

    @property
    def offloaded(self) -> frozenset[str]:
        return frozenset(node for subgraph in self.subgraphs for node in subgraph)


@dataclass(frozen=True)
class Outcome:
    """What became of one model on one target. It knows nothing of what was expected."""

    kind: Kind
    stage: Stage
    detail: str = ""
    error: float | None = None
    """The worst normalised error, where outputs could be compared."""
    limit: float | None = None
    placement: Placement | None = None
    signature_seen: bool = False
    """Whether the log holds the log signature of the case that the model belongs to."""
    healthy_error: float | None = None
    """What rounding alone is predicted to give. Worked out only where the error is over the limit."""
    measure: int | None = None
    """The `compare.MEASURE` that judged the outputs. The first one left this out."""

    def __str__(self) -> str:
        summary = "ok" if self.kind is Kind.OK else f"{self.kind} at {self.stage}"
        return f"{summary} ({self.detail})" if self.detail else summary
