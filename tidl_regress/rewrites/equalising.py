"""Moves a scale from one layer to the next, so that the tensor between them suits its integer type."""

import math
from contextlib import suppress

import onnx_ir as ir

from tidl_regress.compare import Array
from tidl_regress.graphs.channel_ranges import ConvPair
from tidl_regress.graphs.merges import pads_before
from tidl_regress.graphs.neighbours import only_reader
from tidl_regress.graphs.nodes import Node, input_shape, input_value, output_shape, variable_inputs
from tidl_regress.graphs.precision import clip_bounds
from tidl_regress.options import Config
from tidl_regress.rewrites.base import CannotRewrite, require, rewrite
from tidl_regress.rewrites.replacement import Replacement


@rewrite(exact=True)
def equalise_channels(node: Node, config: Config) -> None:
    """Scale the faint channels up in the Conv before it, and down in its own weights."""
    if (pair := ConvPair.ending_in(node)) is None:
        raise CannotRewrite("it is no depthwise Conv after a Conv and an activation")
    activation, first, last = pair.activation, Replacement(pair.first), Replacement(node)
    require(len(input_shape(node)) == 4, "its input does not have 4 axes")
    require(output_shape(pair.first) == input_shape(node), "the gate changes the shape")
    factors = first.floats(pair.equalising_factors)
    bias = [first.data(2) * factors] if input_value(pair.first, 2) else []
    narrowed = last.data(1) / factors.reshape(-1, 1, 1, 1)
    scaled = first.again(first.x, first.data(1) * factors.reshape(-1, 1, 1, 1), *bias)
    # A gate that is spelt out still reads the true values. Where nothing does, this node goes.
    first.finish(first.op("Mul", scaled, back := 1 / factors.reshape(-1, 1, 1)))
    if activation.op_type == "Relu":
        active = last.op("Relu", scaled)
    elif activation.op_type == "HardSwish":
        active = last.op("Mul", scaled, last.op("HardSigmoid", last.op("Mul", scaled, back), alpha=1 / 6))
    else:
        active = last.op("Mul", scaled, activation.inputs[1])
    last.finish(last.again(active, narrowed))


@rewrite(exact=True)
def clip_at_power_of_two(node: Node, config: Config) -> None:
    """Scale the Clip's input up until the bound is a power of 2, and its result back down."""
    if (bounds := clip_bounds(node)) is None or not 0 < bounds[1] < math.inf:
        raise CannotRewrite("it has no constant bound above 0")
    factor = 2 ** math.ceil(math.log2(bounds[1])) / bounds[1]
    clip = Replacement(node)
    low, high, up, back = map(clip.floats, (*(bound * factor for bound in bounds), factor, 1 / factor))
    clipped = clip.op("Clip", clip.op("Mul", clip.x, up), min=low, max=high)
    with suppress(CannotRewrite):
        _scale_in_reader(node, clipped, back)
    clip.finish(clip.op("Mul", clipped, back))


def _scale_in_reader(node: Node, unscaled: ir.Value, factor: Array) -> None:
    """Lets what reads the node read `unscaled`, and apply the factor where that takes no layer of its own."""
    reader, pad = only_reader(node), only_reader(node, "Pad")
    if pad and (conv := only_reader(pad, "Conv")) and pads_before(conv):
        new = Replacement(conv)
        padded = new.op("Pad", unscaled, *pad.inputs[1:], **pad.attributes)
        new.finish(new.again(padded, new.data(1) * factor))
    elif reader and reader.op_type == "Conv" and variable_inputs(reader) == [*node.outputs]:
        new = Replacement(reader)
        new.finish(new.again(unscaled, new.data(1) * factor))
    elif reader and reader.op_type == "Mul" and len({*variable_inputs(reader)}) == 2:
        new = Replacement(reader)  # of a hard-swish, whose division by 6 then takes the factor in
        gated = new.again(*(unscaled if value in node.outputs else value for value in reader.inputs))
        new.finish(new.op("Mul", gated, factor))
