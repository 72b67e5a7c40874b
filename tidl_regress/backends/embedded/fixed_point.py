"""Runs a model as a healthy TIDL would: in float, with values rounded wherever TIDL stores them."""

from collections.abc import Collection, Sequence
from functools import partial

import numpy as np
import onnx
import onnx_ir as ir
from onnx.numpy_helper import from_array

from tidl_regress.backends.embedded.bias_calibration import calibrate_biases
from tidl_regress.backends.embedded.calibration import Calibration, style_of
from tidl_regress.backends.embedded.expression import Term, Writer
from tidl_regress.backends.embedded.formats import Format, Style
from tidl_regress.backends.embedded.ranges import Ranges
from tidl_regress.backends.embedded.storage import Fusion, data_inputs, fusions
from tidl_regress.compare import Array, Frames
from tidl_regress.graphs.cpu import frames_on_cpu, run_on_cpu
from tidl_regress.graphs.view import opset, view
from tidl_regress.offload.layer import Setup
from tidl_regress.options import Config

OUTLIERS = 1e-4
"""The share of a frame's values that calibration lets saturate, at each end."""


def fixed_point_outputs(
    model: onnx.ModelProto, inputs: Frames, config: Config, offloaded: Collection[str]
) -> Frames:
    return run_on_cpu(in_fixed_point(model, inputs, config, offloaded), inputs)


def in_fixed_point(
    model: onnx.ModelProto, inputs: Frames, config: Config, offloaded: Collection[str]
) -> onnx.ModelProto:
    """Calibrated on the inputs, with the named nodes in fixed point and the rest in float."""
    setup = Setup.of(config)
    if setup.bits != 32:
        layers = fusions(view(model).graph, setup, frozenset(offloaded))
        if setup.advanced("prequantized_model"):
            layers = [layer for layer in layers if not _rounds_itself(layer)]
        if layers:
            calibration = Calibration(layers, _measure(model, layers, inputs, setup), setup)
            rounded = partial(_with_rounding, model, layers, calibration)
            calibrate_biases(model, inputs, layers, calibration.constants, setup, rounded)
            return rounded()
    return model


def _rounds_itself(layer: Fusion) -> bool:
    """The rest of a prequantised model is quantised like any other."""
    nodes = (each.node for each in layer.layers)
    near = (other for node in nodes for other in (node, *node.predecessors(), *node.successors()))
    return any(node.op_type in {"DequantizeLinear", "QuantizeLinear"} for node in near)


def _measure(model: onnx.ModelProto, layers: Sequence[Fusion], inputs: Frames, setup: Setup) -> Ranges:
    """In a float run. Integer tensors, and those with NaN or infinity, get no range and are not rounded."""
    stored = {str(value.name): value for layer in layers for value in (*layer.inputs, *layer.outputs)}
    made = frames_on_cpu(model, inputs, [name for name in stored if name not in inputs[0]])
    level = setup.number("accuracy_level")
    drops_outliers = level in {1, 9} and style_of(setup) is not Style.ASYMMETRIC
    drops_outliers &= level == 1 or setup.options.tidl.get("advanced_options:activation_clipping") != 0
    ranges: dict[ir.Value, list[tuple[float, float]]] = {}
    for frame, inner in zip(inputs, made, strict=True):
        for name, data in (*frame.items(), *inner.items()):
            if name in stored and isinstance(data, np.ndarray) and data.dtype == np.float32 and data.size:
                ranges.setdefault(stored[name], []).append(_range_of(data, drops_outliers))
    return {value: ends for value, ends in ranges.items() if np.isfinite(ends).all()}


def _range_of(data: Array, drops_outliers: bool) -> tuple[float, float]:
    low, high, beyond = float(data.min()), float(data.max()), int(data.size * OUTLIERS) - 1
    if drops_outliers and beyond > 0 and np.isfinite([low, high]).all():
        ordered = np.partition(data, [beyond, -1 - beyond], axis=None)
        return float(ordered[beyond]) if low < 0 else low, float(ordered[-1 - beyond])
    return low, high


def _with_rounding(
    model: onnx.ModelProto, layers: Sequence[Fusion], calibration: Calibration
) -> onnx.ModelProto:
    """A tensor from an offloaded node is rounded for all its readers; one from Arm only for the offloaded."""
    rounded = onnx.ModelProto()
    rounded.CopyFrom(model)
    rounded.ir_version = max(model.ir_version, 4)  # Before 4, every initializer must also be an input.
    if not opset(model):
        rounded.opset_import.add(version=11)
    graph, writer = rounded.graph, Writer(rounded.graph, opset(rounded))
    offloaded = {
        tuple(value.name for value in each.node.outputs): each.node
        for layer in layers
        for each in layer.layers
    }
    nodes = list(graph.node)
    graph.ClearField("node")
    readable: dict[ir.Value, Term] = {}
    """A tensor's rounded values, once they are in the graph."""
    for proto in nodes:
        if (node := offloaded.get(tuple(proto.output))) is None:
            graph.node.append(proto)
            continue
        for index, value in data_inputs(node).items():
            operand = Term(writer, proto.input[index])
            if (constant := calibration.constants.rounded.get((node, index))) is not None:
                operand = Term(writer, f"{proto.output[0]}:constant{index}")
                graph.initializer.append(from_array(constant, operand.name))
            elif value in calibration.formats:
                operand = readable[value] = readable.get(value) or _stored(
                    operand, calibration.formats[value]
                )
            if value.dtype == ir.DataType.FLOAT:
                if bounds := calibration.saturations.get((node, index)):
                    operand = operand.clipped(*bounds)
                gain = calibration.accumulators.gains.get((node, index), 1)
                operand = operand if gain == 1 else operand * gain
                operand = calibration.approximations.get(node, lambda exact: exact)(operand)
            proto.input[index] = operand.name
        results = {index: value for index, value in enumerate(node.outputs) if value in calibration.formats}
        for index, value in results.items():
            proto.output[index] = f"{value.name}:float"
        graph.node.append(proto)
        for index, value in results.items():
            _stored(Term(writer, proto.output[index]), calibration.formats[value])
            writer.name_the_last(str(value.name))
            readable[value] = Term(writer, str(value.name))
    return rounded


def _stored(exact: Term, form: Format) -> Term:
    codes = (exact * (form.scale * form.gain) + form.carry).then("Floor")
    return codes.clipped(form.low, form.high) / form.scale


def rounded_tensors(rounded: onnx.ModelProto) -> list[str]:
    """Those that a model from `in_fixed_point` stores in a format of their own."""
    made = (name for node in rounded.graph.node for name in node.output)
    return [name.removesuffix(":float") for name in made if name.endswith(":float")]
