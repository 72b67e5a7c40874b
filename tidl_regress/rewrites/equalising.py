"""Moves each channel's scale from one layer's weights to the other's, so that all fit one range."""

from tidl_regress.graphs.channel_ranges import ConvPair
from tidl_regress.graphs.nodes import Node, input_shape, input_value, output_shape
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
