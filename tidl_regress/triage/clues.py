"""Makes the index: what in a log points to each case. It imports the catalog and the offload rules."""

import re
import tomllib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cache, cached_property
from itertools import product
from pathlib import Path

from tidl_regress.catalog import Case
from tidl_regress.catalog.header import EVERY_SOC, Symptom
from tidl_regress.errors import UserError
from tidl_regress.graphs.quick_import import ir
from tidl_regress.logs.pasted import tightened
from tidl_regress.logs.signature import MAX_GAP
from tidl_regress.offload import Rule, rules_named
from tidl_regress.offload.limits import LimitTrigger
from tidl_regress.outcome import Kind, Stage
from tidl_regress.stored import Record
from tidl_regress.targets import RELEASES, SOCS
from tidl_regress.triage.context import PLACE
from tidl_regress.triage.index import Clue, Index, IndexedCase, Role, When

_IN_EVERY_MODEL = {"Conv", "Relu"}
_ROLES: dict[Symptom, Role] = {
    Symptom.FALLBACK: "fallback",
    Symptom.WRONG_OUTPUT: "warning",
    Symptom.ACCURACY_LOSS: "warning",
}
_STAGES: dict[Stage | None, When] = {Stage.COMPILE: "compile", Stage.BOARD: "inference"}
# The predictor has one wording for this rule. These are those of 8.x and of the config-file flow.
_OTHER_WORDINGS = {"operator_type": ("Unsupported (import) TIDL layer type", "is not suported now")}
_SCAN = "`tidl-regress scan` says whether the model has its pattern."
_BOILERPLATE = "TIDL Import ERROR"
_FIELD = re.compile(r"(\{\w+\}|(?<=')(?='))")
"""What a refusal fills in. The predictor leaves a layer's name empty between its quotes."""
_ANY_VALUE = ".{0,75}?"
_LONGEST_SIDE = 16
_STOPPED = {Kind.COMPILE_ERROR, Kind.CRASH, Kind.RUNTIME_ERROR}


class GenericLine(Record):
    """An entry of generic_lines.toml."""

    texts: list[str]
    also: str = ""
    causes: dict[str, str]
    symptom: Symptom | None = None
    stage: When | None = None
    role: Role = "cause"
    within: int | None = None
    unless: list[str] = []

    @cached_property
    def words(self) -> set[str]:
        """All that such a line may say. One at which a log stops is no signature's."""
        return set() if self.within else _words(" ".join([*self.texts, self.also, _BOILERPLATE]))


class WrongRefusal(Record):
    """A refusal that a defect brings on a node which keeps the rule."""

    case: str
    message: str
    check: str


class _Listed(Record):
    line: list[GenericLine]
    refusal: list[WrongRefusal]


@cache
def _listed() -> _Listed:
    return _Listed(**tomllib.loads(Path(__file__).with_name("generic_lines.toml").read_text("utf-8")))


def generic_lines() -> list[GenericLine]:
    return _listed().line


def wrong_refusals() -> list[WrongRefusal]:
    return _listed().refusal


def index_of(cases: Sequence[Case], broken: Iterable[str] = ()) -> Index:
    clues = [clue for case in cases for clue in _refusal_clues(case)]
    clues += [clue for case in cases for clue in _wrong_refusal_clues(case)]
    for rank, line in enumerate(generic_lines(), 1):
        clues += _generic_clues(line, rank, cases)
    clues += [clue for case in cases for clue in _own_clues(case)]
    names = {name: soc for soc in SOCS.values() if soc.accelerated for name in (soc.name, *soc.aliases)}
    socs = {name: soc.uses_tools_of or soc.name for name, soc in names.items()}
    return Index([*map(_entry, cases)], [*broken], clues, sorted(RELEASES), socs)


def _entry(case: Case) -> IndexedCase:
    header = case.header
    failing = [report for report in header.reports if report.says == "fails"]
    fails = {release for report in failing for release in report.covered}
    fixes = {release for report in header.reports if report.says == "fixed" for release in report.covered}
    # The nearest word on a release's own line of descent decides.
    fixed_in = [
        release.id
        for release in (RELEASES.values() if fixes else ())
        if next((each for each in release.lineage if each in fails | fixes), None) in fixes - fails
    ]
    reported_socs = {soc for report in failing for soc in report.named_socs}
    tested_socs = {soc for variant in case.variants for soc in variant.socs}
    socs = reported_socs if header.reach == "named-socs" else tested_socs
    return IndexedCase(
        case.id,
        case.title,
        header.kind,
        [flow.value for flow in header.flows],
        header.aliases,
        case.sections["What to do"],
        sorted({*header.operators} - _IN_EVERY_MODEL),
        sorted({release.id for release in fails} | reported_socs),
        fixed_in,
        [] if socs >= {*EVERY_SOC} else sorted(socs),
        _stops(case),
    )


def _stops(case: Case) -> dict[str, list[str]]:
    places: dict[str, set[str]] = {}
    with suppress(UserError):  # a broken file in runs/ is for `check` to report
        for seen in case.observations:
            if seen.backend.runs_tidl and not seen.twin and seen.outcome.kind in _STOPPED:
                places.setdefault(seen.sdk, set()).update(re.findall(PLACE, seen.outcome.detail))
    return {release: sorted(named) for release, named in places.items()}


def _own_clues(case: Case) -> Iterator[Clue]:
    role = _ROLES.get(case.header.symptom, "cause")
    for signature in case.header.signatures:
        fragments = [*filter(None, map(tightened, signature.fragments))]
        clue = Clue(case.id, "signature", role, fragments, signature.gap, 0 if signature.generic else None)
        if fragments:
            yield _as_generic(clue, signature.fragments, case)
    for alias in case.header.aliases:
        yield Clue(case.id, "tracker id", "cause", [alias])


def _as_generic(clue: Clue, texts: Sequence[str], case: Case) -> Clue:
    """A clue that says no more than the generic lines do is one of them, whatever its author thought."""
    lines = generic_lines()
    wanted = [words for words in map(_words, texts) if words]
    ranks = [next((n for n, line in enumerate(lines, 1) if words <= line.words), 0) for words in wanted]
    if not (ranks and all(ranks)):
        return clue
    listing = [n for n, line in enumerate(lines, 1) if case.id in line.causes and wanted[0] <= line.words]
    holding = [n for n, line in enumerate(lines, 1) if all(words <= line.words for words in wanted)]
    rank = (listing or holding or [min(ranks)])[0]
    return clue._replace(generic=rank, check=lines[rank - 1].causes.get(case.id, ""))


def _generic_clues(line: GenericLine, rank: int, cases: Sequence[Case]) -> Iterator[Clue]:
    by_id = {case.id: case for case in cases}
    unsigned = [case for case in cases if not (case.header.signatures or case.id in line.causes)]
    quoting = [case for case in unsigned if not line.within and _quotes(case, line)]
    alike = [case for case in unsigned if line.symptom in _symptoms(case) and case not in quoting]
    for case in [*(by_id[name] for name in line.causes if name in by_id), *quoting, *alike]:
        for text in line.texts:
            yield Clue(
                case.id,
                "last line" if line.within else "generic line",
                line.role,
                [tightened(fragment) for fragment in text.split(" [...] ")],
                2 * MAX_GAP,
                rank,
                line.causes.get(case.id, _SCAN if case.header.trigger else ""),
                line.stage or _STAGES.get(case.header.stage, "any"),
                needs_context=case in alike,
                within=line.within,
                unless=[tightened(other) for other in line.unless if other != text],
            )


def _symptoms(case: Case) -> set[Symptom]:
    return {case.header.symptom, *(variant.failure.symptom for variant in case.variants)}


def _quotes(case: Case, line: GenericLine) -> bool:
    seen = tightened(case.sections["What you see"])
    return any(tightened(text) in seen for text in line.texts)


def _refusal_clues(case: Case) -> Iterator[Clue]:
    """Each release's wording of the rules that a limit's trigger asks."""
    trigger = None
    with suppress(UserError):  # a broken model.py is for `check` to report
        trigger = case.code.trigger if case.header.kind == "limit" and case.header.trigger else None
    if not isinstance(trigger, LimitTrigger):
        return
    wordings = {
        message: [
            rule for rule in rules_named(name) if message in {rule.message, *_OTHER_WORDINGS.get(name, ())}
        ]
        for name in trigger.rules
        for message in (*(rule.message for rule in rules_named(name)), *_OTHER_WORDINGS.get(name, ()))
    }
    for message, rules in wordings.items():
        yield _refusal_clue(case, trigger, message, rules)


def _refusal_clue(case: Case, trigger: LimitTrigger, message: str, rules: Sequence[Rule]) -> Clue:
    # The operator is read apart from the reason.
    pieces = _FIELD.split(message.removeprefix("op type {op}, ").rstrip(" .!"))
    literals = pieces[::2]
    wording = "".join(
        re.escape(tightened(piece)) if place % 2 == 0 else _values(piece, case, trigger)
        for place, piece in enumerate(pieces)
    )
    clue = Clue(
        case.id,
        "refusal",
        "cause" if any(rule.fatal for rule in rules) else "fallback",
        [max(map(tightened, literals), key=len)],
        # Every operator can be refused in these words, so they say nothing without one.
        needs_context=bool(case.header.operators) and not any(rule.operators for rule in rules),
        refused=case.header.operators,
        wording=wording,
    )
    return _as_generic(clue, literals, case)


def _wrong_refusal_clues(case: Case) -> Iterator[Clue]:
    """They are generic, because a node that does break the rule is refused in the same words."""
    for refusal in (each for each in wrong_refusals() if each.case == case.id):
        literals = [*map(tightened, _FIELD.split(refusal.message)[::2])]
        yield Clue(
            case.id,
            "refusal",
            "fallback",
            [max(literals, key=len)],
            generic=0,
            check=refusal.check,
            needs_context=True,
            refused=case.header.operators,
            wording=_ANY_VALUE.join(map(re.escape, literals)),
        )


def _values(field: str, case: Case, trigger: LimitTrigger) -> str:
    """A pattern for a field. A case may be about only some of the kernels that its rule refuses."""
    kernels = []
    if field == "{kernel}" and case.header.operators:
        x = ir.Value(shape=ir.Shape([1, 1, _LONGEST_SIDE, _LONGEST_SIDE]))
        with suppress(Exception):  # the case's own code may need more of a node than its kernel
            kernels = [
                "x".join(map(str, sides))
                for sides in product(range(1, _LONGEST_SIDE + 1), repeat=2)
                if trigger.where(ir.node(case.header.operators[0], [x], {"kernel_shape": sides}))
            ]
    return f"(?:{'|'.join(kernels)})" if kernels else _ANY_VALUE


def _words(text: str) -> set[str]:
    return set(re.findall(r"[a-z]{2,}", text.lower()))
