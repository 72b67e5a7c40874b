"""Follows the wrong shape that TIDL's importer first gives a ReduceMean, a ReduceSum or an Expand."""

from tidl_regress.graphs.affine import OnArm, changes_nothing, is_affine, never, terms
from tidl_regress.graphs.extents import cut_axis, operand, single_cut
from tidl_regress.graphs.fusions import ELEMENTWISE, is_in_gelu, layer_norm
from tidl_regress.graphs.neighbours import gives_model_output, only_reader
from tidl_regress.graphs.nodes import (
    Node,
    Shape,
    attribute,
    consumers,
    input_shape,
    output_shape,
    static_shape,
    variable_inputs,
)

_RANK, _CHANNELS = 6, -3
_EPSILON = 1e-4
_MOST_NODES = 24
"""Without a bound, each question could walk the model."""
_SAME_SHAPE = """Abs Clip Elu Erf Exp HardSigmoid HardSwish LeakyRelu Log Mish Neg Pow PRelu Relu Sigmoid
    Softmax Sqrt Tanh BatchNormalization"""
_KEEP_SHAPE = frozenset(_SAME_SHAPE.split())
_KEEP_CHANNELS = frozenset(["AveragePool", "GlobalAveragePool", "MaxPool", "Pad", "Resize"])


def misled_reader(node: Node, on_arm: OnArm = never) -> Node | None:
    """A node after this one that is spoilt if this one's output is taken to have its input's shape."""
    if not input_shape(node) or not output_shape(node) or _is_in_layer_norm(node):
        return None
    waiting = [(node, _aligned(input_shape(node)))]
    for _ in range(_MOST_NODES):
        if not waiting:
            break
        maker, assumed = waiting.pop(0)
        real = _aligned(output_shape(maker))
        for reader in consumers(maker) if assumed != real else ():
            if on_arm(reader):
                continue
            if _is_spoilt(reader, assumed, real):
                return reader
            if passed_on := _passed_on(reader, maker, assumed):
                waiting.append((reader, passed_on))
    return None


def is_reshaped_norm(node: Node) -> bool:
    """A BatchNormalization without four axes, which the importer wraps in Reshapes of the shape it sees."""
    return node.op_type == "BatchNormalization" and len(input_shape(node)) != 4


def _aligned(shape: Shape) -> Shape:
    return (1,) * (_RANK - len(shape)) + shape


def _is_in_layer_norm(mean: Node) -> bool:
    last: Node | None = mean
    for _ in range(3):  # from the variance: Add, Sqrt, Div
        last = last and only_reader(last)
    return last is not None and mean in layer_norm(last)


def _adds_epsilon(step: Node) -> bool:
    """Its loss does not show, unless the model gives the sum out."""
    found = terms(step)
    is_slight = found is not None and bool((found[0] == 1).all() and abs(found[1]).max() <= _EPSILON)
    return is_slight and not gives_model_output(step)


def _is_spoilt(reader: Node, assumed: Shape, real: Shape) -> bool:
    rank = len(input_shape(reader))
    if not output_shape(reader) or not (rank or is_affine(reader)):
        return False
    if reader.op_type in {"ReduceMean", "ReduceSum"} or is_reshaped_norm(reader):
        return True
    if reader.op_type == "Split":
        axis = int(attribute(reader, "axis", 0)) % rank - rank
        is_even = not operand(reader, "split", 1)
        return assumed[axis] != real[axis] if is_even else assumed[axis] < output_shape(reader)[axis]
    if reader.op_type == "Slice" and (cut := single_cut(reader)):
        axis = (operand(reader, "axes", 3) or (0,))[0] % rank - rank
        bounds = slice(cut.start, cut.end)
        return bounds.indices(assumed[axis]) != bounds.indices(real[axis]) and (
            assumed[axis] < real[axis] or min(cut.start, cut.end) < 0
        )
    has_channel_data = (reader.op_type in {"Conv", "ConvTranspose"} and rank == 4) or (
        is_affine(reader)
        and reader.op_type != "BatchNormalization"
        and not changes_nothing(reader)
        and not _adds_epsilon(reader)
        and not is_in_gelu(reader)
    )
    return has_channel_data and assumed[_CHANNELS] != real[_CHANNELS]


def _passed_on(reader: Node, maker: Node, assumed: Shape) -> Shape:
    real = _aligned(output_shape(reader))
    if reader.op_type in _KEEP_SHAPE:
        return assumed
    if reader.op_type in _KEEP_CHANNELS:
        return (*assumed[:-2], *real[-2:])
    if reader.op_type in {"Slice", "Split"} and (axis := cut_axis(reader)) is not None:
        return tuple(real[at] if at == axis else assumed[at] for at in range(-_RANK, 0))
    shapes = [
        assumed if value is maker.outputs[0] else _aligned(static_shape(value))
        for value in (reader.inputs if reader.op_type in ELEMENTWISE else variable_inputs(reader))
    ]
    if reader.op_type in ELEMENTWISE:
        return tuple(map(max, zip(*shapes, strict=False)))
    if reader.op_type == "Concat" and (rank := len(output_shape(reader))):
        joined, axis = list(shapes[0]), attribute(reader, "axis") % rank - rank
        joined[axis] = sum(shape[axis] for shape in shapes)
        return tuple(joined)
    return ()
