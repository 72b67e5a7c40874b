"""Rewrites that steer a node to a layer which TIDL quantises rightly."""

import math

import numpy as np

from tidl_regress.graphs.nodes import (
    Node,
    attribute,
    constant,
    input_shape,
    input_value,
    output_shape,
    window,
)
from tidl_regress.graphs.precision import clip_bounds
from tidl_regress.options import Config
from tidl_regress.rewrites.arithmetic import gemm_as_matmul
from tidl_regress.rewrites.base import CannotRewrite, require, rewrite
from tidl_regress.rewrites.replacement import Replacement


@rewrite(exact=True)
def add_bias_apart(node: Node, config: Config) -> None:
    """Add the bias as a row of constants, which TIDL keeps as a tensor and not as a bias."""
    if node.op_type == "Gemm":
        gemm_as_matmul(node, config)
        return
    new, shape = Replacement(node), output_shape(node)
    require(math.prod(shape[-1:]) > 1, "its rows are not known to have several values")
    if node.op_type in {"Add", "Sub", "Sum"} and len(node.inputs) == 2:
        value, bias = new.x, new.data(1) * (-1 if node.op_type == "Sub" else 1)
    else:
        require(node.op_type == "BatchNormalization" and len(shape) > 1, f"it does not cover {node.op_type}")
        gain, offset, mean, variance = (new.data(i).reshape(-1, *[1] * (len(shape) - 2)) for i in range(1, 5))
        gain = gain / np.sqrt(variance + attribute(node, "epsilon", 1e-5))
        value, bias = new.op("Mul", new.x, new.floats(gain)), offset - mean * gain
    new.finish(new.op("Add", value, new.floats(bias * np.ones(shape[-1]))))


@rewrite(exact=True)
def clip_by_comparing(node: Node, config: Config) -> None:
    """Write it as Relu or Max, and Min, which compare values and do not rely on saturation."""
    new = Replacement(node)
    if (bounds := clip_bounds(node)) is None or bounds == (-math.inf, math.inf):
        raise CannotRewrite("it has no constant bound")
    value, (low, high) = new.x, bounds
    if low > -math.inf:
        value = new.op("Relu", value) if low == 0 else new.op("Max", value, new.floats([low]))
    new.finish(value if high == math.inf else new.op("Min", value, new.floats([high])))


@rewrite(exact=True)
def gemm_apart_from_relu(node: Node, config: Config) -> None:
    """Write the Gemm as MatMul and Add, which do not take in the Relu after them."""
    require(node.op_type == "Gemm", "it is not a Gemm")
    require(all(reader.op_type == "Relu" for reader in node.successors()), "a MatMul takes in a Clip too")
    gemm_as_matmul(node, config)


@rewrite(exact=True)
def sign_input(node: Node, config: Config) -> None:
    """Copy the input with a LeakyRelu of slope 1, whose output TIDL holds with a sign."""
    new = Replacement(node)
    new.floats(1)  # refuses integers
    new.finish(new.again(new.op("LeakyRelu", new.x, alpha=1.0)))


@rewrite(exact=True)
def give_norm_a_bias(node: Node, config: Config) -> None:
    """Give the norm a bias of zeros."""
    new = Replacement(node)
    require(input_value(node, 2) is None, "it has a bias")
    new.finish(new.again(new.x, node.inputs[1], new.floats(np.zeros_like(new.data(1)))))


@rewrite(exact=True)
def normalise_negated(node: Node, config: Config) -> None:
    """Negate both its input and its scale, which makes the input a signed tensor."""
    new = Replacement(node)
    new.finish(new.again(new.op("Mul", new.x, new.floats(-1)), new.floats(-new.data(1))))


@rewrite(exact=True)
def average_by_conv(node: Node, config: Config) -> None:
    """Sum each window with a depthwise Conv, and divide by the right count."""
    new, old = Replacement(node), window(node)
    _, channels, *plane = new.shape(4)
    require(set(old.dilations) == {1} and not attribute(node, "ceil_mode"), "its windows are not plain")
    require(max(old.pads) < min(old.kernel), "a window may hold nothing but the pad")
    fits = [plane[axis] + sum(old.pads[axis::2]) >= old.kernel[axis] for axis in (0, 1)]
    require(all(fits), "its window is larger than its input")
    weights = new.floats(np.full((channels, 1, *old.kernel), 1 / math.prod(old.kernel)))
    geometry = {"kernel_shape": old.kernel, "strides": old.strides, "pads": old.pads}
    mean = new.op("Conv", new.x, weights, group=channels, **geometry)
    if not attribute(node, "count_include_pad"):
        shares = []
        for axis, (size, count) in enumerate(zip(plane, output_shape(node)[2:], strict=True)):
            starts = np.arange(count) * old.strides[axis] - old.pads[axis]
            shares.append(
                old.kernel[axis] / ((starts + old.kernel[axis]).clip(max=size) - starts.clip(min=0))
            )
        mean = new.op("Mul", mean, new.floats(np.outer(*shares)))
    new.finish(mean)


@rewrite(exact=True)
def on_three_axes(node: Node, config: Config) -> None:
    """Reshape to three axes for this node, and back after it."""
    new, shape = Replacement(node), output_shape(node)
    axis = attribute(node, "axis", -1) % len(shape)
    lead, trail = math.prod(shape[:axis]), math.prod(shape[axis + 1 :])
    flat = [new.reshape(value, (lead, -1, trail) if trail > 1 else (1, lead, -1)) for value in node.inputs]
    settings = {"axis": 1 if trail > 1 else 2} if node.op_type == "Concat" else {}
    new.finish(new.reshape(new.again(*flat, **settings), shape))


@rewrite(exact=True)
def scatter_from_front(node: Node, config: Config) -> None:
    """Count negative indices from the front."""
    new, indices = Replacement(node), constant(node, 1)
    if indices is None:
        raise CannotRewrite("its indices are computed")
    new.finish(new.again(new.x, indices % np.array(input_shape(node)[: indices.shape[-1]])))
