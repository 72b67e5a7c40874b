import numpy as np

from tidl_regress import rewrites
from tidl_regress.graphs import attribute, input_shape, opset_of, output_shape, window
from tidl_regress.graphs.nodes import input_value
from tidl_regress.toys.convolution import deform_conv

TWIN = {"channels": 1}
PARAMETERS = {"channels": [1, 2, 4]}


def toy(channels=4):
    return deform_conv(channels, whole_offsets=True)


def trigger(node, config):
    return input_shape(node, 1)[1:2] != (1,)


def resting_places(node):
    """The row and column that each tap reads for each output pixel, before its offset."""
    old = window(node)
    taps = np.indices(old.kernel).reshape(2, -1).T * old.dilations
    pixels = np.indices(output_shape(node)[2:]).reshape(2, -1).T * old.strides
    return taps[:, None] + pixels - old.pads[:2]


@rewrites.rewrite(exact=True)
def rewrite(node, config):
    """Sample the input with GridSample, and apply the weights with a 1x1 Conv."""
    new = rewrites.Replacement(node)
    batch, _, height, width = new.shape(4)
    rewrites.require(attribute(node, "offset_group", 1) == 1, "it has several groups of offsets")
    places, filters = resting_places(node), new.data(1)
    taps, pixels, _ = places.shape
    # From rows and columns to GridSample's x and y, which run from -1 to 1.
    to_grid = np.array([[0, 2 / height], [2 / width, 0]])
    offsets = new.op("Transpose", new.reshape(node.inputs[2], (batch, taps, 2, pixels)), perm=[0, 1, 3, 2])
    moves = new.op("MatMul", offsets, new.floats(to_grid))
    grid = new.op("Add", moves, new.floats((places[None] + 0.5) @ to_grid - 1))
    mode = "bilinear" if opset_of(node) < 20 else "linear"
    samples = new.op("GridSample", new.x, grid, mode=mode, padding_mode="zeros", align_corners=0)
    if (mask := input_value(node, 4)) is not None:
        samples = new.op("Mul", samples, new.reshape(mask, (batch, 1, taps, pixels)))
    stacked = new.reshape(samples, (batch, -1, *output_shape(node)[2:]))
    pointwise = filters.reshape(len(filters), -1, 1, 1)
    new.finish(new.op("Conv", stacked, pointwise, input_value(node, 3), group=window(node).group))
