"""Tells a model's weights from its structure, and puts seeded random numbers in their place."""

import math
from collections import defaultdict
from functools import partial

import numpy as np
import onnx
from onnx import numpy_helper

from tidl_regress.compare import Array
from tidl_regress.graphs import weights
from tidl_regress.graphs.wiring import all_graphs
from tidl_regress.reduce.attributes import replace_attributes

Use = tuple[str, int]
"""An operator, and which of its inputs."""

LONGEST_SETTING = 16
"""Pads for eight axes. A longer list is a table, and may have been learnt."""


def _uses(text: str) -> frozenset[Use]:
    entries = (entry.split(":") for entry in text.split())
    return frozenset((op, int(at)) for op, places in entries for at in places)


_REDUCTIONS = "L1 L2 LogSum LogSumExp Max Mean Min Prod Sum SumSquare"
_STRUCTURE = _uses(
    """CenterCropPad:1 Col2Im:12 ConstantOfShape:0 CumSum:1 Expand:1 Gather:1 If:0 Loop:01 MaxUnpool:2
    NonMaxSuppression:2 OneHot:1 Pad:13 Range:012 Reshape:1 Resize:123 Slice:1234 Split:1 Squeeze:1 Tile:1
    TopK:1 Trilu:1 Unsqueeze:1 Upsample:1 """
    + " ".join(f"Reduce{name}:1" for name in _REDUCTIONS.split())
)
"""Shapes, axes and counts."""
_SETTINGS = _uses(
    """Clip:12 Pad:2 Pow:1 Dropout:12 QuantizeLinear:2 DequantizeLinear:2 QLinearConv:257 QLinearMatMul:257
    ConvInteger:23 MatMulInteger:23"""
)
"""Numbers that choose what an operator does. They stay if they are plain."""
_SCALES = _uses("QuantizeLinear:1 DequantizeLinear:1 QLinearConv:146 QLinearMatMul:146")
_POSITIVE = _uses("BatchNormalization:4 Clip:2 Div:1 Log:0 Sqrt:0")
_FACTORS = _uses("Div:1 Mul:01")
"""One near 1 would hide a defect that loses it."""
_PLAIN = (0, 1, -1, 0.5, 2, 3, 6, 127, 128, -128, 255)


def replace_weights(model: onnx.ModelProto, *, like_real: bool) -> None:
    """In place, in initializers, attributes and the bodies of If and Loop."""
    graphs = list(all_graphs(model.graph))
    nodes = [node for graph in graphs for node in graph.node]
    uses, feeds_structure = _uses_by_name(nodes)
    # Equal weights stay equal, as the two scales around a quantised tensor must.
    seeds: dict[bytes, int] = {}

    texts: dict[str, str] = {}

    def replaced(data: Array, used_as: set[Use]) -> Array:
        if data.dtype.kind == "O":
            words = [text.decode(errors="replace") if isinstance(text, bytes) else text for text in data.flat]
            return np.array([texts.setdefault(word, str(len(texts))) for word in words], object).reshape(
                data.shape
            )
        is_plain = not data.size or ((data == data.flat[0]).all() and float(data.flat[0]) in _PLAIN)
        if is_plain and (like_real or used_as & _SETTINGS):
            return data
        seed = seeds.setdefault(data.tobytes(), len(seeds))
        return similar(data, np.random.RandomState(seed)) if like_real else _random(data, used_as, seed)

    def in_tensor(data: Array, name: str) -> Array:
        is_structure = uses[name] & _STRUCTURE or (data.dtype.kind in "iub" and name in feeds_structure)
        return data if is_structure and data.size <= LONGEST_SETTING else replaced(data, uses[name])

    def in_attribute(node: onnx.NodeProto, data: Array, name: str) -> Array:
        if node.op_type in {"Constant", "ConstantOfShape"}:
            return in_tensor(data, node.output[0])
        return replaced(data, {("Clip", 1)} if name in {"low", "min"} else set())

    for tensor in (tensor for graph in graphs for tensor in graph.initializer):
        tensor.CopyFrom(
            numpy_helper.from_array(in_tensor(numpy_helper.to_array(tensor), tensor.name), tensor.name)
        )
    for node in nodes:
        replace_attributes(node, partial(in_attribute, node))


def similar(data: Array, rng: np.random.RandomState) -> Array:
    """Random numbers that share with `data` only which signs occur and the nearest power of two."""
    if data.dtype.kind == "O":
        return rng.randint(0, 2, data.shape).astype(str).astype(object)
    numbers = data.astype(np.float64)
    finite = numbers[np.isfinite(numbers)]
    largest = np.abs(finite).max(initial=0)
    bound = 2.0 ** math.floor(math.log2(largest)) if largest else 1.0
    low, high = -bound * (finite < 0).any(), bound * ((finite > 0).any() or not largest)
    values = rng.uniform(low, high, data.shape)
    return np.asarray(np.round(values) if data.dtype.kind in "iub" else values).astype(data.dtype)


def _random(data: Array, uses: set[Use], seed: int) -> Array:
    rng = np.random.RandomState(seed)
    values: Array
    if data.dtype in (np.int8, np.uint8):
        values = rng.randint(-127, 128, data.shape) + (128 if data.dtype == np.uint8 else 0)
    elif data.dtype.kind in "iub":
        values = rng.randint(0, 2, data.shape)
    elif uses & _SCALES:
        values = rng.uniform(0.005, 0.015, data.shape)
    elif ("Clip", 1) in uses:
        values = rng.uniform(-1, -0.5, data.shape)
    elif uses & _FACTORS and data.size < 2:
        values = rng.uniform(2, 4, data.shape)
    elif uses & _POSITIVE or data.size < 2:
        values = rng.uniform(0.5, 1.5, data.shape)
    elif ("MatMul", 1) in uses:
        values = weights(*data.shape[::-1], seed=seed).T
    else:
        values = weights(*data.shape, seed=seed)
    return np.asarray(values).astype(data.dtype)


def _uses_by_name(nodes: list[onnx.NodeProto]) -> tuple[dict[str, set[Use]], set[str]]:
    """How each tensor is used; and the tensors from whose values a shape is computed."""
    uses: dict[str, set[Use]] = defaultdict(set)
    feeds_structure: set[str] = set()
    for node in reversed(nodes):
        for at, name in enumerate(node.input):
            uses[name] |= uses[node.output[0]] if node.op_type == "Identity" else {(node.op_type, at)}
        shapes_something = any(uses[name] & _STRUCTURE or name in feeds_structure for name in node.output)
        if shapes_something and node.op_type not in {"Shape", "Size", "DequantizeLinear", "ArgMax", "ArgMin"}:
            feeds_structure.update(node.input)
    return uses, feeds_structure
