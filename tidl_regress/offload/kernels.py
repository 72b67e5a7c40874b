"""Which nodes a release's ONNX Runtime cannot run on Arm. It may accept an opset and lack part of it."""

from collections.abc import Iterator
from functools import cache
from pathlib import Path

import onnx

from tidl_regress.graphs.view import opset
from tidl_regress.graphs.wiring import all_graphs
from tidl_regress.targets import Release
from tidl_regress.targets.compiled import read_toml


def without_kernel(model: onnx.ModelProto, release: Release) -> dict[str, str]:
    """By node, the kernel that it lacks, as in "Reshape(19) of float". A type that is not stated is float."""
    missing, types, found = _missing(release.runtime, opset(model)), None, {}
    for node in (node for graph in all_graphs(model.graph) for node in graph.node) if missing else ():
        if node.op_type in missing and node.domain in {"", "ai.onnx"}:
            types = types or dict(_stated_types(model))
            version, lacked = missing[node.op_type]
            if (data_type := types.get(node.input[typed_input(node.op_type)], "float")) in lacked:
                found[node.name or node.output[0]] = f"{node.op_type}({version}) of {data_type}"
    return found


def typed_input(op_type: str) -> int:
    """The input whose type chooses the kernel."""
    return 1 if op_type == "Where" else 0


@cache
def _missing(runtime: str, version: int) -> dict[str, tuple[int, list[str]]]:
    found = {}
    for kernel, types in _table().get(runtime, {}).items():
        op_type, since = kernel.split("-")
        if int(since) <= version and onnx.defs.get_schema(op_type, version).since_version == int(since):
            found[op_type] = int(since), types.split()
    return found


@cache
def _table() -> dict[str, dict[str, str]]:
    return read_toml(Path(__file__).with_name("missing_kernels.toml"))


def _stated_types(model: onnx.ModelProto) -> Iterator[tuple[str, str]]:
    names = {number: name.lower() for name, number in onnx.TensorProto.DataType.items() if number}
    for graph in all_graphs(model.graph):
        for value in (*graph.input, *graph.value_info, *graph.output):
            yield value.name, names.get(value.type.tensor_type.elem_type, "float")
        yield from ((tensor.name, names.get(tensor.data_type, "float")) for tensor in graph.initializer)
