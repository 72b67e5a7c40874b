"""What a folder of compiled artifacts is for, how the model was cut, and whether the compile finished."""

import re
import struct
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from tidl_regress.backends.tidl.artifacts import BadArtifacts, parse_allowed_nodes, parse_subgraph_names
from tidl_regress.errors import UserError
from tidl_regress.logs.facts import Refusal, refusal_matches
from tidl_regress.logs.signature import flatten
from tidl_regress.targets import RELEASES, SOCS
from tidl_regress.targets.table import TABLE

# The opening words of TI's sTIDL_Network_t.
_HEAD = struct.Struct("<18I")
_VERSION, _DEVICE, _WEIGHT_BYTES, _DATAFLOW = 0, 1, 3, 16
_SEVERAL_IN_ONE = 0xFF00FF00
"""In place of the device, in a file that holds several subgraphs."""
_METADATA_KNOWN_SINCE = "0x20230802"
_LAYOUT_KNOWN_SINCE = "0x20240401"
_WHOLE_LAYOUT_KNOWN = "0x20251208"
_DATE = re.compile(r"0x20[12][0-9][01][0-9][0-3][0-9]")
_NAMED_AS_NETWORK = re.compile(r"(?:_net|^tidl_net_.*)\.bin$")
_NAMED_AS_DESCRIPTOR = re.compile(r"(?:_io_|_params).*1\.bin$|_params\.bin$")
_NODE = re.compile(r"^([0-9]{1,9}) (\S+) (\S+) outputAdjNodes.*?(?: diagInfo (.*))?$", re.M)


@dataclass(frozen=True)
class NetworkFile:
    """None is what its header does not say, or says in a layout that is not known."""

    name: str
    version: str
    device: int | None
    bits: int | None
    has_memory_plan: bool | None

    @classmethod
    def read(cls, path: Path) -> "NetworkFile | None":
        with path.open("rb") as file:
            head = file.read(_HEAD.size)
        words = _HEAD.unpack(head) if len(head) == _HEAD.size else (0,)
        if not _DATE.fullmatch(version := f"{words[_VERSION]:#010x}"):
            return None
        if version < _LAYOUT_KNOWN_SINCE or words[_DEVICE] == _SEVERAL_IN_ONE:
            return cls(path.name, version, None, None, None)
        bits = 8 * words[_WEIGHT_BYTES] if words[_WEIGHT_BYTES] in {1, 2, 4} else None
        is_planned = bool(words[_DATAFLOW]) if version == _WHOLE_LAYOUT_KNOWN else None
        # A float network is left with the stamp 0, which is also that of TDA4VM.
        return cls(path.name, version, None if bits == 32 else words[_DEVICE] & 0xFF, bits, is_planned)

    @property
    def releases(self) -> list[str]:
        """Those that are known to write this version, by id or by code line. Others may too."""
        ids = [release.id for release in RELEASES.values() if release.row.get("net_version") == self.version]
        return ids + [line for version, line in TABLE["net_versions"].items() if version == self.version]

    @property
    def socs(self) -> list[str]:
        return [soc.name for soc in SOCS.values() if self.device is not None and soc.device_id == self.device]


@dataclass
class Artifacts:
    networks: list[NetworkFile] = field(default_factory=list)
    descriptor_bytes: dict[str, int] = field(default_factory=dict)
    subgraphs: list[int] | None = None
    """The number of nodes in each. Only ONNX Runtime's artifacts say."""
    total: int | None = None
    refused: list[Refusal] = field(default_factory=list)
    """The nodes on Arm, if tempDir was kept."""
    problems: list[str] = field(default_factory=list)
    """Why it is not complete."""


def read_artifacts(folder: Path) -> Artifacts:
    """It also takes a model zoo's folder, which has `artifacts` inside. Raises UserError."""
    try:
        return _read(folder / "artifacts" if (folder / "artifacts").is_dir() else folder)
    except OSError as error:
        raise UserError(f"{error.filename or folder}: {error.strerror}") from None


def _read(folder: Path) -> Artifacts:
    files = {path.name: path for path in sorted(folder.iterdir()) if path.is_file()}
    headers = {name: NetworkFile.read(path) for name, path in files.items() if name.endswith(".bin")}
    found = Artifacts(
        [network for network in headers.values() if network],
        {name: path.stat().st_size for name, path in files.items() if _NAMED_AS_DESCRIPTOR.search(name)},
    )
    damaged = [name for name, network in headers.items() if _NAMED_AS_NETWORK.search(name) and not network]
    has_begun = "allowedNode.txt" in files or "onnxrtMetaData.txt" in files or (folder / "tempDir").is_dir()
    if not (found.networks or found.descriptor_bytes or damaged or has_begun):
        raise UserError(f"{folder} is a folder, and holds no compiled artifacts. For a log, name the file.")
    found.problems += [f"{name} is empty, cut short or no TIDL network." for name in damaged]
    found.problems += [f"{name} is empty." for name, size in found.descriptor_bytes.items() if not size]
    names = _read_cut(folder, found)
    found.problems += _missing(folder, found, names, set(files))
    if len({(network.version, network.device) for network in found.networks}) > 1:
        found.problems.append("Its networks are of different releases or SoCs, so two compiles are mixed.")
    elif len(set(found.descriptor_bytes.values()) - {0}) > 1:
        found.problems.append(
            "Its I/O descriptors differ in size, so one is cut short or of another compile."
        )
    return found


def _read_cut(folder: Path, found: Artifacts) -> list[str] | None:
    """Returns the subgraphs' names, if the folder gives them."""
    allowed, metadata = _text(folder / "allowedNode.txt"), _text(folder / "onnxrtMetaData.txt")
    if total := re.search(r"^numGraphNodes=([0-9]{1,9})", metadata or "", re.M):
        found.total = int(total[1])
    try:
        if allowed is None:
            raise BadArtifacts("allowedNode.txt is missing, so the whole model would run on Arm")
        subgraphs = parse_allowed_nodes(allowed)
    except BadArtifacts as error:
        # TFLite writes that file in another form, and the config-file flow does not write it.
        found.problems += [f"{error}."] if metadata is not None else []
        return parse_subgraph_names(metadata or "") or None
    found.subgraphs = [*map(len, subgraphs)]
    offloaded = {index for subgraph in subgraphs for index in subgraph}
    for index, name, operator, said in _NODE.findall(_text(folder / "tempDir" / "graphvizInfo.txt") or ""):
        if int(index) not in offloaded:
            reasons = (match["reason"] for match in refusal_matches(flatten(said)))
            found.refused.append(Refusal(operator, name, next(reasons, "no reason is given")))
    names = parse_subgraph_names(metadata or "")
    is_old = any(network.version < _METADATA_KNOWN_SINCE for network in found.networks)
    if len(names) != len(subgraphs) and not is_old:
        said = "is missing" if metadata is None else f"names {len(names)} of {len(subgraphs)} subgraphs"
        found.problems.append(f"onnxrtMetaData.txt {said}.")
    return names or None


def _missing(folder: Path, found: Artifacts, names: list[str] | None, present: set[str]) -> Iterator[str]:
    wanted = [f"{name}_tidl_{part}.bin" for name in names or () for part in ("net", "io_1")]
    descriptors = len(found.descriptor_bytes)
    if absent := [name for name in wanted if name not in present]:
        yield f"Missing: {', '.join(absent)}."
    elif not names and len(found.networks) != descriptors:
        yield f"Networks and I/O descriptors do not pair up: {len(found.networks)} and {descriptors}."
    elif not found.networks and found.subgraphs != []:
        yield "It has no network binary."
    else:
        return
    if {path.name for path in folder.glob("tempDir/*_net.bin")} - present:
        yield "A network is only in tempDir, so the compile did not finish. See too_few_calibration_frames."


def _text(path: Path) -> str | None:
    return path.read_text("utf-8-sig", "replace") if path.is_file() else None
