"""What a log says of its run: the release, how far it got, and which nodes were offloaded."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from enum import StrEnum

from tidl_regress.logs.pasted import Log


class Phase(StrEnum):
    PARSING = "compile: parsing"
    IMPORT = "compile: import"
    CALIBRATION = "compile: calibration"
    MEMORY_PLANNING = "compile: memory planning"
    COMPILED = "compile: end"
    TVM_BUILD = "compile: TVM module build"
    INFERENCE = "inference"
    BOARD = "inference on a board"

    @property
    def is_compile(self) -> bool:
        return self.startswith("compile")


STARTS = {
    Phase.PARSING: (
        "[Model Compilation Started]",
        "tidl_tensor_bits =",
        "Number of OD backbone nodes",
        "Preliminary subgraphs created",
        "Preliminary number of subgraphs",
        "(Proto) File",
    ),
    Phase.IMPORT: ("[Optimization ", "TIDL_createStateImportFunc", "Running float import", "float inference"),
    Phase.CALIBRATION: (
        "[Quantization & Calibration",
        "Running Calibration in Float Mode",
        "Running fixed point mode for calibration",
        "to collect Activations range",
    ),
    Phase.MEMORY_PLANNING: ("[Memory Planning Started]", "Network Compiler Traces"),
    Phase.COMPILED: ("Subgraph Compiled ", "nodes delegated to accelerator"),
    Phase.TVM_BUILD: ("Building C7x tvm deployable module",),
    Phase.INFERENCE: ("libtidl_onnxrt_EP loaded", "Model Files names :"),
    Phase.BOARD: ("Initialized DMA HEAP", "GTC Frequency =", "C7x_1 ]"),
}

_RELEASE = r"(\d\d(?:_\d\d){3})(?!\d)"
RELEASE_PLACES = {
    "the version table": rf"TIDL Tools Version[ |]+{_RELEASE}",
    "a folder's name": rf"edgeai-tidl-tools[-_]{_RELEASE}",
}

_N = r"\d{1,9}"
_COUNTS = (
    rf"subgraphs created are : (?P<subgraphs>{_N}), - Offloaded Nodes - (?P<offloaded>{_N}), "
    rf"Total Nodes - (?P<total>{_N})",
    rf"of subgraphs:(?P<subgraphs>{_N}) , (?P<offloaded>{_N}) nodes delegated out of (?P<total>{_N})",
    rf"C7x \| (?P<offloaded>{_N}) \| (?P<subgraphs>{_N}) \| \| CPU \| (?P<arm>{_N})",
    rf"TIDL import of (?P<subgraphs>{_N}) Relay IR subgraphs",
)

REFUSALS = (
    r"(?P<reason>Layer type not supported by TIDL) --- layer type - (?P<operator>\w+), "
    r"Node name - ?(?P<node>(?!--)\S+)",
    r"UNSUPPORTED: Allowlisting : Layer name - (?P<node>\S+) : (?P<reason>.{1,300}?) -- \[",
    r"(?P<reason>Unsupported \((?:import|TIDL check)\) TIDL layer type)(?: for ONNX op type)? "
    r"--- (?P<operator>\w+)",
    r"op type (?:- )?(?P<operator>\w+), (?P<reason>.{1,80}?not supported by TIDL)",
    r"ONNX operator (?P<operator>\w+) (?P<reason>is not suported now)",
    r"LAYER CHECK -- (?P<reason>TIDL_\w+ '[^']*': .{1,80}?not supported)",
    # One check serves several operators, and then names them all.
    r"ALLOWLISTING : [A-Z/]+ layer : (?P<reason>.{1,300}?) -- file info",
)
REFUSAL_TABLE = re.compile(r"\| Node \| Node Name \| Reason \| -+")
REFUSAL_ROW = re.compile(r" \| (?P<operator>\w+) \| (?P<node>[^|]+?) \| (?P<reason>[^|]+?) \|")


@dataclass(frozen=True)
class Refusal:
    """A node that TIDL left on Arm. Older logs name only the operator, and some lines only the node."""

    operator: str | None = None
    node: str | None = None
    reason: str = ""
    count: int = 1


@dataclass(frozen=True)
class Facts:
    """None is what the log does not say. Of several runs in one log, the last that says it counts."""

    release: str | None = None
    release_from: str | None = None
    stage: Phase | None = None
    subgraphs: int | None = None
    offloaded: int | None = None
    total: int | None = None
    refused: tuple[Refusal, ...] = ()
    """Those of every run in the log."""
    soc: str | None = None
    """If the log names just one. `triage` fills it in, as it knows their names."""


def read_facts(log: Log) -> Facts:
    counts = _counts(log.flat)
    total = counts["offloaded"] + counts["arm"] if "arm" in counts else counts.get("total")
    return Facts(
        *_release(log.flat),
        step_at(log, len(log.flat)),
        counts.get("subgraphs"),
        counts.get("offloaded"),
        total,
        _refusals(log.flat),
    )


def step_at(log: Log, place: int) -> Phase | None:
    """The step that had last begun at a place in the log."""
    latest, found = -1, None
    for step, fragments in STARTS.items():
        for fragment in filter(log.may_hold, fragments):
            if (start := log.flat.rfind(fragment, latest + 1, place)) > latest:
                latest, found = start, step
    return found


def _release(flat: str) -> tuple[str | None, str | None]:
    for source, pattern in RELEASE_PLACES.items():
        if releases := re.findall(pattern, flat):
            return releases[-1], source
    return None, None


def _counts(flat: str) -> dict[str, int]:
    matches = (match for pattern in _COUNTS for match in re.finditer(pattern, flat))
    last = max(matches, key=lambda match: match.start(), default=None)
    return {name: int(number) for name, number in last.groupdict().items()} if last else {}


def _refusals(flat: str) -> tuple[Refusal, ...]:
    named: dict[str, Refusal] = {}
    nameless: Counter[tuple[str | None, str]] = Counter()
    for match in refusal_matches(flat):
        said = match.groupdict()
        if "node" not in said:
            nameless[said.get("operator"), said["reason"]] += 1
        elif not named.get(said["node"], Refusal()).operator:
            named[said["node"]] = Refusal(said.get("operator"), said["node"], said["reason"])
    # 8.x lists the operators first, and then some of the same nodes by name.
    listed = {refusal.operator for refusal in named.values()} - {None}
    # It also gives the reasons of those that failed a check, without saying of which.
    listed |= {None for _, reason in nameless if "(TIDL check)" in reason}
    others = [
        Refusal(op, None, reason, count) for (op, reason), count in nameless.items() if op not in listed
    ]
    return (*named.values(), *others)


def refusal_matches(flat: str) -> Iterator[re.Match[str]]:
    """Each has the group `reason`, and may have `operator` and `node`."""
    for table in REFUSAL_TABLE.finditer(flat):
        row: re.Match[str] | None = table
        while row and (row := REFUSAL_ROW.match(flat, row.end())):
            yield row
    for pattern in REFUSALS:
        yield from re.finditer(pattern, flat)
