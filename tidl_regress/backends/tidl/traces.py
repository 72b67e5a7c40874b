"""Finds TI's layer traces, and the ONNX tensors that they belong to."""

import contextlib
import fcntl
import os
import re
import shutil
import tempfile
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

import numpy as np

from tidl_regress.compare import Array

BASE_NAME = "tidl_trace"
SHARED_FOLDER = Path("/tmp")

_LAYER_INFO = "_tidl_net.bin.layer_info.txt"
_CORE = re.compile(r"C7X_\d+_")


class Trace(NamedTuple):
    path: Path
    """Dense, with four bytes for each value."""
    tensors: tuple[str, ...]
    """What it may hold. Several, where the file's name does not say which subgraph wrote it."""


def read_trace(path: Path, like: Array) -> Array:
    """`like` is the tensor as the CPU computes it. A trace of another size stays flat."""
    values = np.fromfile(path, "<f4")
    values = values.reshape(like.shape) if values.size == like.size else values
    # A tensor of int32 is written as it is, under the same name. Taken for floats, its values are not whole.
    is_raw = like.dtype.kind in "iu" and not np.array_equal(values, np.trunc(values))
    return values.view("<i4") if is_raw else values


def read_traces(traces: Iterable[Trace], like: Mapping[str, Array]) -> dict[str, list[Array]]:
    """By tensor. A trace counts only where its name, or else its size, leaves one tensor that it can be."""
    found = defaultdict(list)
    for path, tensors in traces:
        names, size = set(tensors), path.stat().st_size
        if len(names) > 1:
            names = {name for name in names if name not in like or like[name].size * 4 == size}
        if len(names) == 1 and (name := names.pop()) in like:
            found[name].append(read_trace(path, like[name]))
    return dict(found)


def parse_layer_info(text: str) -> dict[int, str]:
    """Tensor names by data id. The output layer comes last, and repeats id 0."""
    rows = re.findall(r"^[0-9]+ +([0-9]+) (?:.* )?(\S+) *\r?$", text, re.M)
    return {int(data_id): name for data_id, name in reversed(rows)}


def onnx_name(layer: str, names: Mapping[str, str]) -> str:
    """A conversion layer counts as the tensor that it converts. `names` are the model's, by TIDL's."""
    return names.get(layer) or names.get(re.sub(r"_(netFormat|original)$", "", layer), layer)


def find_traces(artifacts: Path, folder: Path) -> list[Trace]:
    return [trace for trace in _of_network(artifacts, folder) if trace.path.name.endswith("_float.bin")]


@contextlib.contextmanager
def collected_from_tmp(artifacts: Path, into: Path) -> Iterator[None]:
    """Under ONNX Runtime, traces get fixed names in /tmp. So traced runs take turns, and take theirs away.

    Someone else's traces that might be overwritten are set aside meanwhile.
    """

    def present() -> set[Path]:
        return {trace.path for trace in _of_network(artifacts, SHARED_FOLDER)}

    with contextlib.ExitStack() as stack:
        # A lock on the folder itself holds for every user.
        lock = os.open(SHARED_FOLDER, os.O_RDONLY)
        stack.callback(os.close, lock)
        fcntl.flock(lock, fcntl.LOCK_EX)
        aside = Path(tempfile.mkdtemp(prefix=f"{BASE_NAME}s_set_aside_", dir=SHARED_FOLDER))
        stack.callback(aside.rmdir)
        for path in present():
            with contextlib.suppress(PermissionError, FileNotFoundError):
                stack.callback(path.rename(aside / path.name).rename, path)
        immovable = present()
        try:
            yield
        finally:
            for path in present() - immovable:
                shutil.move(path, into)


def _of_network(artifacts: Path, folder: Path) -> Iterator[Trace]:
    """Every trace in the folder, float or fixed-point, that has a name which this network could write."""
    subgraphs = {
        info.name.removesuffix(_LAYER_INFO): parse_layer_info(info.read_text("utf-8", "replace"))
        for info in artifacts.rglob(f"*{_LAYER_INFO}")
    }
    for path in sorted(folder.glob(f"*{BASE_NAME}*")):
        tensors = [
            layers[int(match[1])]
            for subgraph, layers in subgraphs.items()
            if (match := _match(path.name, subgraph)) and int(match[1]) in layers
        ]
        if tensors:
            yield Trace(path, tuple(tensors))


def _match(name: str, subgraph: str) -> re.Match[str] | None:
    """The subgraph in newer releases, the data id, and the sizes."""
    pattern = rf"{BASE_NAME}(?:_{re.escape(subgraph)}_)?(\d+)_[\d_]+x\d+(?:_float\.bin|\.y)"
    return re.fullmatch(pattern, _CORE.sub("", name))
