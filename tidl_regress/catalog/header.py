"""The TOML header of case.md. docs/case-format.md describes it for authors."""

from enum import StrEnum
from functools import cached_property
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, Field, StrictBool, StringConstraints, model_validator

from tidl_regress.logs.signature import MAX_GAP, find_fragments, flatten
from tidl_regress.options import Options, OptionValue
from tidl_regress.outcome import Flow, Stage
from tidl_regress.stored import Document, Record
from tidl_regress.targets import SOCS, Release, find_releases, find_soc, new_release, release_id
from tidl_regress.targets.table import NEWEST, RELEASES

ALL_SOCS = "all"
EVERY_SOC = tuple(sorted(name for name, soc in SOCS.items() if soc.mma_width))
NODES = "{nodes}"
"""In a workaround, the names of the nodes that the trigger finds."""


class Symptom(StrEnum):
    """The failing kinds of outcome, then what a report may describe that no outcome matches."""

    FALLBACK = "fallback"
    COMPILE_ERROR = "compile-error"
    CRASH = "crash"
    HANG = "hang"
    RUNTIME_ERROR = "runtime-error"
    WRONG_SHAPE = "wrong-shape"
    WRONG_OUTPUT = "wrong-output"
    ACCURACY_LOSS = "accuracy-loss"
    SETUP_ERROR = "setup-error"
    OTHER = "other"


STOPPING = frozenset(
    {Symptom.COMPILE_ERROR, Symptom.CRASH, Symptom.HANG, Symptom.RUNTIME_ERROR, Symptom.WRONG_SHAPE}
)
"""With one of these, a run gives no outputs that can be compared."""


def _releases_named(name: str) -> list[Release]:
    # A team's own case may name a new release that the table lacks, but not a misspelt old one.
    if (full_id := release_id(name)) and full_id > NEWEST.id and full_id not in RELEASES:
        return [new_release(full_id)]
    return find_releases(name)


def _checked_release(name: str) -> str:
    _releases_named(name)
    return name


def _checked_options(options: dict[str, Any]) -> dict[str, Any]:
    if "tensor_bits" in options:
        raise ValueError("set the bit width with `bits`")
    Options(options)
    return options


def _checked_workaround(options: dict[str, Any]) -> dict[str, Any]:
    Options(options)
    return options


Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]
ReleaseName = Annotated[str, AfterValidator(_checked_release)]
SocName = Annotated[str, AfterValidator(lambda name: name if name == ALL_SOCS else find_soc(name).name)]
CompileOptions = Annotated[dict[str, StrictBool | OptionValue], AfterValidator(_checked_options)]
Bits = Literal[8, 16, 32]


class Signature(Record):
    fragments: list[Text] = Field(min_length=1)
    gap: int = Field(default=MAX_GAP, ge=0, le=10 * MAX_GAP)
    generic: bool = False
    """Other faults print it too, so by itself it makes the case no more than possible."""
    excerpt: Text | None = None
    """Real log text that the fragments must match."""

    def seen_in(self, flat_log: str) -> bool:
        return bool(find_fragments(self.fragments, flat_log, self.gap))

    @property
    def shown(self) -> str:
        return self.excerpt or " ... ".join(self.fragments)


class StatedVariant(Record):
    """One way to build and compile the toy. What it leaves out comes from the case."""

    name: str = Field(pattern=r"^[a-z0-9][a-z0-9_]*$")
    params: dict[str, Any] = {}
    twin: dict[str, Any] = {}
    bits: Bits | None = None
    options: CompileOptions = {}
    flows: list[Flow] = []
    socs: list[SocName] = []
    symptom: Symptom | None = None
    stage: Stage | None = None


class Report(Record):
    """What one source says, as precisely as it says it. An empty list means that it does not say."""

    source: Text
    url: str | None = Field(default=None, pattern=r"^https?://\S+$")
    says: Literal["fails", "works", "fixed", "fix-promised", "background"] = "fails"
    vendor: bool = False
    """The maker says so, and not only a user."""
    releases: list[ReleaseName] = []
    through: ReleaseName | None = None
    version: Text | None = None
    """The source's own words, for a version that the table lacks."""
    socs: list[SocName] = []
    flows: list[Flow] = []
    bits: list[Bits] = []
    variants: list[str] = []
    inferred: list[Literal["releases", "socs", "flows"]] = []
    note: Text | None = None
    conflict: Text | None = None
    """Why it stands although the offload rules disagree."""

    @cached_property
    def covered(self) -> frozenset[Release]:
        """The releases that it speaks of, and those with the same binaries."""
        named = {release for name in self.releases for release in _releases_named(name)}
        if self.through:
            last = _releases_named(self.through)[-1]
            named |= {
                release
                for release in (*RELEASES.values(), last)
                if (release.line, release.id) <= (last.line, last.id)
                and not named.isdisjoint(release.lineage)
            }
        binaries = {release.binaries for release in named}
        return frozenset(named | {release for release in RELEASES.values() if release.binaries in binaries})

    @cached_property
    def named_socs(self) -> tuple[str, ...]:
        """With `all` spelt out."""
        return EVERY_SOC if ALL_SOCS in self.socs else tuple(self.socs)

    @model_validator(mode="after")
    def _range_has_a_start(self) -> Self:
        if self.through and not self.releases:
            raise ValueError("`through` needs `releases` to start from")
        return self


class Header(Document):
    kind: Literal["defect", "limit", "setup"]
    component: Literal["tidl", "onnxruntime"] = "tidl"
    symptom: Symptom
    stage: Stage | None = None
    aliases: list[Text] = []
    """Tracker ids."""
    keywords: list[Text] = []
    operators: list[Text] = []
    """The trigger is asked only about nodes of these types; with none listed, about every node."""
    flows: list[Flow] = Field(default=[Flow.ONNXRT, Flow.TIDLRT], min_length=1)
    toy: Literal["sourced", "guess"] | None = None
    trigger: Literal["exact", "broad"] | None = None
    inferred: list[Text] = []
    """Each thing on the page that no source states."""
    related: list[str] = []
    closed_part: Literal["planner", "c7x-kernels", "firmware", "provider"] | None = None
    """Where the cause lies, if a source build lacks that part."""
    reach: Literal["every-soc", "named-socs"] | None = None
    """Whether the cause is in code that no SoC switch touches, or is particular to the SoCs reported."""
    bits: Bits = 8
    optimiser: bool = False
    options: CompileOptions = {}
    workaround: Annotated[dict[str, StrictBool | OptionValue], AfterValidator(_checked_workaround)] = {}
    """Compile options that avoid the issue."""
    signatures: list[Signature] = Field(default=[], alias="signature")
    variants: list[StatedVariant] = Field(
        default=[StatedVariant(name="default")], alias="variant", min_length=1
    )
    reports: list[Report] = Field(alias="report", min_length=1)

    def signature_seen(self, log: str) -> bool:
        flat_log = flatten(log)
        return any(signature.seen_in(flat_log) for signature in self.signatures)

    @model_validator(mode="after")
    def _parts_agree(self) -> Self:
        names = [variant.name for variant in self.variants]
        if len(set(names)) != len(names):
            raise ValueError("variant: two variants have the same name")
        if unknown := {name for report in self.reports for name in report.variants}.difference(names):
            raise ValueError(f"report.variants: no variant is named {', '.join(sorted(unknown))}")
        if self.toy and not self.trigger:
            raise ValueError("trigger: a case with a toy says whether its trigger is exact or broad")
        if self.toy == "guess" and self.trigger == "exact":
            raise ValueError("trigger: it cannot be exact when the toy is a guess")
        return self
