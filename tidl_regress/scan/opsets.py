"""Brings a model down to an opset for which a release has the kernels."""

import copy
from collections.abc import Iterator
from contextlib import suppress

import onnx

from tidl_regress.errors import UserError
from tidl_regress.graphs.shapes import with_shapes
from tidl_regress.graphs.view import opset
from tidl_regress.graphs.wiring import all_graphs
from tidl_regress.offload.kernels import without_kernel
from tidl_regress.targets import Release

AXES_AS_ATTRIBUTE = 17
"""The last opset in which most reductions have their axes as an attribute."""


def lower_forms(model: onnx.ModelProto, release: Release) -> Iterator[onnx.ModelProto]:
    """Those that are nearer to loading, the best first. Whether they compute the same is still to check."""
    stated, lacked = opset(model), len(without_kernel(model, release))
    versions = (
        [AXES_AS_ATTRIBUTE] if stated > AXES_AS_ATTRIBUTE and _needs_axes_stated(model, release) else []
    )
    if stated > release.max_opset or lacked:  # A runtime's gaps are in its newest opset.
        versions += range(min(stated - 1, release.max_opset), release.max_opset - 2, -1)
    second_best = []
    for version in dict.fromkeys(versions):
        for convert in (onnx.version_converter.convert_version, _relabelled):
            with suppress(RuntimeError, UserError, onnx.version_converter.ConvertError):
                form = with_shapes(convert(model, version), {})
                if not (left := len(without_kernel(form, release))):
                    yield form
                elif stated > release.max_opset or left < lacked:
                    second_best.append(form)
    yield from sorted(second_best, key=lambda form: len(without_kernel(form, release)))


def _needs_axes_stated(model: onnx.ModelProto, release: Release) -> bool:
    """Importers read that attribute to take ReduceMax, and to fuse a layer norm that is spelt out."""
    operators = {node.op_type for node in model.graph.node}
    if not release.since("10.0") and "LayerNormalization" in operators:
        return True
    return not release.since("11.2") and bool(
        operators & {"ReduceMax", "ReduceMin"} or operators >= {"ReduceMean", "Sqrt"}
    )


def _relabelled(model: onnx.ModelProto, version: int) -> onnx.ModelProto:
    """onnx converts only some operators downwards, though most new versions just add a type or an option."""
    model = copy.deepcopy(model)
    constants = {tensor.name: tensor for tensor in model.graph.initializer}
    for node in (node for graph in all_graphs(model.graph) for node in graph.node if not node.domain):
        if not onnx.defs.has(node.op_type, version):
            raise UserError(f"opset {version} has no {node.op_type}")
        known = onnx.defs.get_schema(node.op_type, version).attributes
        if node.op_type.startswith("Reduce") and "axes" in known and len(node.input) > 1:
            if (axes := constants.get(node.input.pop())) is None:
                raise UserError(f"the axes of a {node.op_type} are no initializer")
            node.attribute.append(
                onnx.helper.make_attribute("axes", onnx.numpy_helper.to_array(axes).tolist())
            )
        for entry in [entry for entry in node.attribute if entry.name not in known]:
            node.attribute.remove(entry)
    for entry in model.opset_import:
        if entry.domain in {"", "ai.onnx"}:
            entry.version = version
    return model
