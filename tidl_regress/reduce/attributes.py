"""Tells the attributes that say what a node does from those that hold its owner's numbers and text.

An attribute of a kind that can hold data is private unless it is known not to be.
"""

from collections.abc import Callable

import numpy as np
import onnx
from onnx import AttributeProto, numpy_helper

from tidl_regress.compare import Array


def _names(text: str) -> frozenset[str]:
    return frozenset(text.split())


_CHOICES = _names(
    """activation activations aggregate_function approximate auto_pad case_change_action cast_to
    coordinate_transformation_mode direction equation keep_aspect_ratio_policy kernel_type locale
    map_form mode nearest_mode nodes_modes norm padding_mode pixel_format post_transform reduction
    round_mode"""
)
"""Text that picks one of the operator's own ways to work."""
_GEOMETRY = _names(
    """axes dilations directions ends kernel_shape output_padding output_shape pads perm pooled_shape
    scales scan_input_axes scan_input_directions scan_output_axes scan_output_directions shape split
    starts strides class_nodeids class_treeids leaf_targetids ngram_counts nodes_falseleafs
    nodes_falsenodeids nodes_nodeids nodes_treeids nodes_trueleafs nodes_truenodeids target_nodeids
    target_treeids tree_roots vectors_per_class"""
)
"""Lists of sizes and axes, and how the parts of a table or of a decision tree are joined."""
_INDICES = _names(
    """class_ids inputdimensions ngram_indexes nodes_featureids nodes_missing_value_tracks_true target_ids"""
)
"""Learnt, but only valid within their range."""
_SINGLE_VALUES = ("_id", "_int64", "ignore_index", "seed")
"""The endings of the names of single integers that are data, and no size, axis or switch."""
_CUSTOMARY = np.array(
    [0, 0.01, 0.1, 1 / 6, 0.2, 0.25, 0.5, 0.75, 0.9, 0.99, 1, 2, 3, 6, 1e-3, 1e-4, 1e-5, 1e-6, 1e-12],
    np.float32,
)
"""Slopes, bounds and epsilons that are in every textbook, with either sign."""
_NO_BOUND = np.finfo(np.float32).max


def replace_attributes(node: onnx.NodeProto, replaced: Callable[[Array, str], Array]) -> None:
    """`replaced` takes floats, text or a table, and the attribute's name. Bodies are left to the caller."""
    # ONNX checks no attribute whose name starts like this, so tools keep their notes there.
    for entry in [entry for entry in node.attribute if entry.name.startswith("__")]:
        node.attribute.remove(entry)
    for entry in node.attribute:
        if entry.name in _CHOICES | _GEOMETRY or entry.type in {
            AttributeProto.GRAPH,
            AttributeProto.TYPE_PROTO,
        }:
            continue
        value = onnx.helper.get_attribute_value(entry)
        if entry.type == AttributeProto.TENSOR:
            value = numpy_helper.from_array(_table(numpy_helper.to_array(value), entry, node, replaced))
        else:
            is_text = entry.type in {AttributeProto.STRING, AttributeProto.STRINGS}
            value = _table(np.array(value, object if is_text else None), entry, node, replaced).tolist()
        entry.CopyFrom(onnx.helper.make_attribute(entry.name, value, attr_type=entry.type))


def _table(
    data: Array, entry: AttributeProto, node: onnx.NodeProto, replaced: Callable[[Array, str], Array]
) -> Array:
    if not data.size:
        return data
    if node.op_type in {"Constant", "ConstantOfShape"} or data.dtype.kind == "O":
        return replaced(data, entry.name)
    if entry.type == AttributeProto.INT:
        return np.clip(data, -1, 0) if entry.name.endswith(_SINGLE_VALUES) else data
    if data.dtype.kind in "iu":
        # Keys must differ, which random ones would not.
        last = data.max() if entry.name in _INDICES else data.size - 1
        return np.linspace(0, last, data.size).astype(data.dtype).reshape(data.shape)
    if entry.type == AttributeProto.FLOAT and (
        abs(np.float32(data)) in _CUSTOMARY or abs(data) >= _NO_BOUND or _is_default(node, entry)
    ):
        return data
    return replaced(data, entry.name)


def _is_default(node: onnx.NodeProto, entry: AttributeProto) -> bool:
    formal = onnx.defs.get_schema(node.op_type).attributes if onnx.defs.has(node.op_type) else {}
    return entry.name in formal and formal[entry.name].default_value.f == entry.f
