"""Rounds a layer's weights, biases and other constants as TIDL stores them."""

import numpy as np
import onnx_ir as ir

from tidl_regress.backends.embedded.formats import Room, Style, round_weights
from tidl_regress.backends.embedded.storage import Fusion
from tidl_regress.compare import Array
from tidl_regress.graphs.nodes import Node, is_depthwise
from tidl_regress.offload.layer import Layer, Setup


class Constants:
    """`rounded` replaces constants, by node and position."""

    def __init__(self, setup: Setup, style: Style) -> None:
        self._setup = setup
        self._style = Style.FREE_SCALE if style is Style.ASYMMETRIC else style
        """Of the layers that cannot be asymmetric."""
        self.rounded: dict[tuple[Node, int], Array] = {}

    def round_weights(self, fusion: Fusion, bits: int, is_asymmetric: bool, room: Room) -> float:
        """Of a convolution or a matrix product. Returns their scale; 1 if there are none."""
        layer = fusion.first
        index = next((index for index in (1, 0) if index in layer.constants), 1)
        if (weights := floats_of(layer, index)) is None:
            return 1.0
        gain, axis = _folded_gain(fusion), self._channel_axis(layer, weights.ndim, is_asymmetric)
        rounded, scale = round_weights(
            weights * gain, bits, Style.ASYMMETRIC if is_asymmetric else self._style, axis, room
        )
        self.rounded[layer.node, index] = (rounded / np.where(gain, gain, 1)).astype(np.float32)
        if not is_asymmetric:
            # A bias has no more bits than a weight.
            self.round_constant(layer, 2, bits)
            for added in fusion.layers[1:2]:
                for position in added.constants if added.node.op_type == "Add" else ():
                    self.round_constant(added, position, bits)
        return scale

    def round_constant(self, layer: Layer, index: int, bits: int) -> float:
        """With one scale for all of it, which is returned."""
        if (values := floats_of(layer, index)) is None:
            return 1.0
        if layer.node.op_type == "Div" and index == 1 and values.all():
            inverse, scale = self._with_one_scale(1 / values, bits)
            rounded = 1 / np.where(inverse, inverse, 1 / values)
        else:
            rounded, scale = self._with_one_scale(values, bits)
        self.rounded[layer.node, index] = np.asarray(rounded, np.float32)
        return scale

    def round_batch_norm(self, layer: Layer, bits: int) -> float:
        """It is stored as a weight and a bias for each channel."""
        found = [values for index in range(1, 5) if (values := floats_of(layer, index)) is not None]
        if len(found) < 4:
            return 1.0
        gain, offset, mean, variance = found
        root = np.sqrt(variance + layer.attribute("epsilon", 1e-5))
        weight, scale = self._with_one_scale(gain / root, bits)
        bias, _ = self._with_one_scale(offset - mean * gain / root, bits)
        self.rounded[layer.node, 1] = (weight * root).astype(np.float32)
        self.rounded[layer.node, 2] = (bias + mean * weight).astype(np.float32)
        return scale

    def _with_one_scale(self, values: Array, bits: int) -> tuple[Array, float]:
        if self._style is not Style.POWER_OF_TWO and bits == 8 and not np.ptp(values) and values.any():
            return values, 127 / float(np.abs(values).max())
        rounded, scale = round_weights(values.reshape(-1), bits, self._style, None)
        return rounded.reshape(values.shape), scale

    def _channel_axis(self, layer: Layer, rank: int, is_asymmetric: bool) -> int | None:
        """The axis of the weights along which each slice has a scale of its own."""
        setup = self._setup
        if not is_asymmetric:
            asked = setup.number("accuracy_level") == 9 and setup.advanced("channel_wise_quantization")
            return 0 if asked and is_depthwise(layer.node) else None
        if 1 not in layer.constants:
            return None
        return 0 if layer.node.op_type == "Conv" or layer.attribute("transB") else rank - 1


def floats_of(layer: Layer, index: int) -> Array | None:
    """None unless that input is a constant of finite floats."""
    if index not in layer.constants or layer.constants[index].dtype != ir.DataType.FLOAT:
        return None
    values: Array = layer.constants[index].numpy()
    return values if values.size and np.isfinite(values).all() else None


def _folded_gain(fusion: Fusion) -> Array:
    """What a BatchNormalization or a Mul multiplies a Conv's weights by before they are rounded."""
    op_types = [layer.node.op_type for layer in fusion.layers[:2]]
    if op_types == ["Conv", "Mul"]:
        (factor,) = fusion.layers[1].constants.values()
        return np.reshape(factor.numpy(), ())
    if op_types != ["Conv", "BatchNormalization"]:
        return np.ones(())
    conv, norm = fusion.layers[:2]
    gain: Array = norm.constants[1].numpy() / np.sqrt(
        norm.constants[4].numpy() + norm.attribute("epsilon", 1e-5)
    )
    return gain.reshape(-1, *[1] * (len(conv.input_shape(1)) - 1))
