"""What the graph and the options show of how TIDL will hold a tensor in fixed point."""

import math
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import onnx_ir as ir

from tidl_regress.compare import Array
from tidl_regress.graphs.affine import OnArm, is_affine, is_channel_scale, never, terms
from tidl_regress.graphs.answers import answered_once
from tidl_regress.graphs.neighbours import gives_model_output, is_foldable, only_reader
from tidl_regress.graphs.nodes import (
    Node,
    attribute,
    constant,
    consumers,
    input_shape,
    input_value,
    label,
    output_shape,
    producer,
    variable_inputs,
)
from tidl_regress.graphs.view import fed_range
from tidl_regress.graphs.weights_on_disk import LARGE_BYTES
from tidl_regress.options import Config

MOVERS = frozenset(
    ["Flatten", "Gather", "Identity", "Reshape", "Slice", "Split", "Squeeze", "Transpose", "Unsqueeze"]
)
"""They only move values, so their output keeps the scale of their input."""
KEEPS_SCALE = MOVERS | {"GridSample", "MaxPool", "ReduceMax", "ReduceMin", "TopK"}
AVERAGES = frozenset(["AveragePool", "GlobalAveragePool"])
SUMS = frozenset(["ReduceMean", "ReduceSum"])
"""The importer writes them as matrix products."""
ACCUMULATES = frozenset(["Add", "Conv", "ConvTranspose", "Gemm", "MatMul", "Max", "Min", "Mul", "Sub", "Sum"])
"""The layers whose range the importer may narrow for the sake of a later one."""
TABLED = frozenset(
    [
        "Abs",
        "Acos",
        "Asin",
        "Asinh",
        "Atan",
        "Cos",
        "Cosh",
        "Elu",
        "Erf",
        "Exp",
        "Floor",
        "Gelu",
        "HardSigmoid",
        "HardSwish",
        "LeakyRelu",
        "Log",
        "Mish",
        "Neg",
        "Pow",
        "Sigmoid",
        "Sin",
        "Sinh",
        "Sqrt",
        "Tan",
        "Tanh",
    ]
)
"""Activations that TIDL looks up in a table, or computes value by value."""

NARROWED_TO = {
    "Elu": (-4, math.inf),
    "Gelu": (-5, math.inf),
    "HardSigmoid": (-3, 3),
    "HardSwish": (-3, math.inf),
    "Sigmoid": (-6, 6),
    "Tanh": (-4, 4),
}
"""The bounds to which scale type 4 clips the layer before an activation."""

_SYMMETRIC_ONLY = AVERAGES.union(
    ["ArgMax", "ArgMin", "ConvTranspose", "Max", "Min", "PRelu", "Pad", "ReduceMean", "Resize"]
)
_LONGEST_WALK = 8
"""Without a bound, each question could walk the model."""


def is_asymmetric(config: Config) -> bool:
    """Scale type 4, which has no effect in float."""
    return config.bits != 32 and str(config.options.tidl["advanced_options:quantization_scale_type"]) == "4"


def is_symmetric(config: Config) -> bool:
    """Fixed point with another scale type than 4."""
    return config.bits != 32 and not is_asymmetric(config)


def accuracy_level(config: Config) -> int:
    return int(config.options.tidl["accuracy_level"])


def is_listed(node: Node | None, config: Config, kind: str) -> bool:
    """Whether an 8-bit model names it in the 16-bit list of that kind: `params` or `output_feature`."""
    names = config.options.listed(f"advanced_options:{kind}_16bit_names_list")
    return node is not None and config.bits == 8 and not {label(node), node.outputs[0].name}.isdisjoint(names)


def changes_width(node: Node, config: Config) -> bool:
    """Whether the lists give it an 8-bit input and a 16-bit output, or the reverse."""

    def is_wide(maker: Node | None) -> bool:
        ends_model = maker is not None and gives_model_output(maker)
        return is_listed(maker, config, "output_feature") or (
            ends_model and is_listed(maker, config, "params")
        )

    return is_wide(node) != is_wide(producer(node))


def small_constant(node: Node, index: int) -> Array | None:
    """The data of a constant input, unless it is empty or so large that it stays on disk."""
    value = input_value(node, index)
    return None if value is None or value.const_value is None else _small_data(value)


@answered_once
def _small_data(value: ir.Value) -> Array | None:
    tensor = value.const_value
    return tensor.numpy() if tensor is not None and 0 < tensor.nbytes <= LARGE_BYTES else None


def sampled_constant(node: Node, index: int) -> Array | None:
    """The data of a small constant, or the first values of a large one, read from disk."""
    value = input_value(node, index)
    tensor = value.const_value if value is not None else None
    if not isinstance(tensor, ir.ExternalTensor):
        return small_constant(node, index)
    if not Path(tensor.path).is_file():
        return None
    count = min(tensor.size, LARGE_BYTES)
    return np.fromfile(tensor.path, tensor.dtype.numpy(), count, offset=tensor.offset or 0)


def constant_operand(node: Node) -> Array | None:
    """The small constant of a node with two inputs, on either side."""
    second = small_constant(node, 1)
    return small_constant(node, 0) if second is None else second


def gain_and_offset(node: Node) -> tuple[Array, Array] | None:
    """What a node that scales and offsets each channel multiplies by, and adds. None if that is not known."""
    if is_channel_scale(node):
        gain, offset = small_constant(node, 1), small_constant(node, 2)
        return None if gain is None or offset is None else (gain.ravel(), offset)
    if node.op_type != "BatchNormalization":
        return terms(node)
    gain, offset, mean, variance = (small_constant(node, index) for index in range(1, 5))
    if gain is None or offset is None or mean is None or variance is None:
        return None
    gain = gain / np.sqrt(variance + attribute(node, "epsilon", 1e-5))
    return gain, offset - mean * gain


def input_gain(node: Node) -> float:
    """The largest factor by which a Mul or Div scales an input of the model; 1 for any other node."""
    factors = constant_operand(node) if node.op_type == "Mul" else small_constant(node, 1)
    if factors is None or not factors.all() or not any(v.is_graph_input() for v in variable_inputs(node)):
        return 1
    return float(np.abs(factors if node.op_type == "Mul" else 1 / factors).max())


def clip_bounds(clip: Node) -> tuple[float, float] | None:
    """A bound that is left out, or huge, is infinite. None if one is computed."""
    if any(value in clip.inputs[1:] for value in variable_inputs(clip)):
        return None

    def bound(index: int, name: str, missing: float) -> float:
        given = constant(clip, index)
        found = attribute(clip, name, missing) if given is None or given.size != 1 else given.item()
        return float(found) if abs(found) < 1e30 else math.copysign(math.inf, found)

    return bound(1, "min", -math.inf), bound(2, "max", math.inf)


def is_even_clip(clip: Node) -> bool:
    """From 0 to b, or from -b to b: the bounds that the ends of an integer type can stand for."""
    low, high = clip_bounds(clip) or (0, 0)
    return 0 < high < math.inf and low in {0, -high}


def merged_into(activation: Node, *op_types: str) -> Node | None:
    """The node before it, if that has one of the types, and no other reader."""
    maker = producer(activation)
    return maker if maker is not None and maker.op_type in op_types and only_reader(maker) else None


def combines_tensors(node: Node | None) -> bool:
    """Whether it has no constant input that is a scalar or per channel, which would make it another layer."""
    if node is None:
        return False
    shapes = [input_shape(node, index) for index, value in enumerate(node.inputs) if value is not None]
    is_flat = [math.prod(shape) == math.prod(shape[-3:-2]) for shape in shapes]
    return len(variable_inputs(node)) == len(shapes) or not any(is_flat)


def merged_bias(matmul: Node) -> Node | None:
    """The Add of a constant row that scale type 4 makes the bias of a MatMul by a constant."""
    add, shape = only_reader(matmul, "Add"), output_shape(matmul)
    if add is None or not shape or math.prod(shape[:-3]) > 1 or is_affine(add):
        return None
    rows = {shape[-1:], (1, 1, shape[-1])}
    return add if len(variable_inputs(add)) == 1 and rows & {input_shape(add), input_shape(add, 1)} else None


def upstream(node: Node, index: int = 0) -> Iterator[Node]:
    """The node that makes an input, the one that makes its first variable input, and a few more."""
    maker = producer(node, index)
    for _ in range(_LONGEST_WALK):
        if maker is None:
            return
        yield maker
        maker = next((value.producer() for value in variable_inputs(maker)), None)


def accumulator_before(node: Node, index: int = 0) -> tuple[Node | None, list[Node]]:
    """The nearest convolution, product or sum before an input, and the nodes between, nearest first.

    A Relu or Clip that it takes in, or a scale that a convolution does, is not among them.
    """
    between: list[Node] = []
    for maker in upstream(node, index):
        is_product = maker.op_type in {"Conv", "ConvTranspose", "Gemm", "MatMul", *SUMS}
        if is_product or (maker.op_type in ACCUMULATES and combines_tensors(maker)):
            merged = {"Clip", "Relu"} | (
                {"BatchNormalization", "Add", "Mul", "Sum"} if "Conv" in maker.op_type else set()
            )
            while between and between[-1].op_type in merged and only_reader(maker):
                maker = between.pop()
            return maker, between
        between.append(maker)
    return None, between


def is_shared(node: Node) -> bool:
    return len(consumers(node)) + gives_model_output(node) > 1


def is_vector_gemm(node: Node) -> bool:
    """A Gemm of one row, which is quantised with scale type 4 as it is without."""
    return node.op_type == "Gemm" and output_shape(node)[:1] == (1,)


def needs_signed_output(product: Node, config: Config) -> bool:
    """Whether a matrix product fails once its output is made unsigned. Its constants count as signed."""
    if config.bits == 32 or any(reads_unsigned(product, index) for index in (0, 1)):
        return False
    # Scale type 4 keeps the output of a product by constant weights signed.
    if product.op_type == "MatMul":
        return not (is_asymmetric(config) and is_foldable(product, 1))
    is_kept_signed = is_asymmetric(config) and not is_vector_gemm(product)
    return product.op_type in SUMS or (product.op_type == "Gemm" and config.bits == 16 and not is_kept_signed)


def needs_no_zero_point(node: Node, bits: int, is_apart: OnArm, depth: int = _LONGEST_WALK) -> bool:
    """Whether even scale type 4 keeps its output symmetric, because a reader cannot take a zero point.

    Neither can the conversion at the end of a subgraph.
    """
    if gives_model_output(node) or any(map(is_apart, consumers(node))):
        return True
    return any(
        needs_no_zero_point(reader, bits, is_apart, depth // 2)
        if depth and (reader.op_type in KEEPS_SCALE or _is_nearest_resize(reader))
        else _is_symmetric_only(reader, bits)
        for reader in consumers(node)
    )


def _is_nearest_resize(node: Node) -> bool:
    return node.op_type == "Resize" and attribute(node, "mode", "nearest") == "nearest"


def _is_symmetric_only(node: Node, bits: int) -> bool:
    if node.op_type == "MatMul":
        return input_value(node, 1) in variable_inputs(node)
    if is_affine(node) or is_channel_scale(node) or is_vector_gemm(node):
        return True
    return node.op_type in _SYMMETRIC_ONLY or (node.op_type in {"Div", "Mul"} and bits == 16)


def stacks_planes(node: Node, on_arm: OnArm = never) -> bool:
    """Whether its input varies along one of the two axes that TIDL has between batch and channels.

    The first of four axes is one of them, unless a convolution or pool nearby makes it the batch.
    """
    shape = input_shape(node)
    if math.prod(shape[-5:-3]) == 1:
        return False
    windowed = AVERAGES | {"Conv", "ConvTranspose", "MaxPool", "Resize"}
    nearby = (*(each for at in range(len(node.inputs)) for each in upstream(node, at)), *consumers(node))
    return len(shape) > 4 or not any(each.op_type in windowed and not on_arm(each) for each in nearby)


def reads_positive_input(node: Node, index: int, config: Config, on_arm: OnArm) -> bool:
    """With scale type 4, an input of a subgraph is unsigned if calibration saw only values above 0."""
    value = input_value(node, index)
    if value is None or not is_asymmetric(config):
        return False
    if (maker := value.producer()) is None:
        return fed_range(value)[0] > 0
    return maker.op_type in {"Exp", "Sigmoid", "Softmax", "Softplus"} and on_arm(maker)


def reads_unsigned(node: Node, index: int = 0, depth: int = _LONGEST_WALK) -> bool:
    """Whether TIDL holds an input in an unsigned type. It goes by the layers before, not by the values."""
    maker = producer(node, index)
    if maker is None or not depth:
        return False
    if maker.op_type in KEEPS_SCALE | AVERAGES | {"Pad", "Resize"}:
        return reads_unsigned(maker, 0, depth - 1)
    if maker.op_type in {"Add", "Concat", "Max", "Min", "Mul", "Sum"}:
        return all(reads_unsigned(maker, each, depth // 2) for each in range(len(maker.inputs)))
    if maker.op_type == "Clip":
        return (clip_bounds(maker) or (-1,))[0] >= 0
    return maker.op_type in {"Relu", "Sigmoid", "Softmax"}
