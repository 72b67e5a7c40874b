"""Moves biases so that each channel's mean comes nearer to that in float, as TIDL does in its iterations."""

from collections.abc import Callable, Sequence

import numpy as np
import onnx

from tidl_regress.backends.embedded.constants import Constants, floats_of
from tidl_regress.backends.embedded.storage import Fusion
from tidl_regress.compare import Array, Frames
from tidl_regress.graphs.cpu import frames_on_cpu
from tidl_regress.offload.layer import Layer, Setup

STEP = 0.05
"""The share of a channel's shift that one iteration takes back."""
FEWEST_LAYERS = 5
"""Each layer also takes back what those before it left. With fewer, the runs would change little."""
MOST_ITERATIONS = 10


def calibrate_biases(
    model: onnx.ModelProto,
    inputs: Frames,
    fusions: Sequence[Fusion],
    constants: Constants,
    setup: Setup,
    in_fixed_point: Callable[[], onnx.ModelProto],
) -> None:
    """Changes `constants`, from which `in_fixed_point` builds its model."""
    biased = {str(fusion.outputs[0].name): bias for fusion in fusions if (bias := _bias(fusion))}
    if not _iterations(setup) or len(biased) < FEWEST_LAYERS:
        return
    wanted = _channel_means(model, inputs, list(biased))
    for _ in range(min(_iterations(setup), MOST_ITERATIONS)):
        means = _channel_means(in_fixed_point(), inputs, list(biased))
        for name, (layer, stated) in biased.items():
            if stated.shape == means[name].shape:
                step = np.nan_to_num(STEP * (wanted[name] - means[name]), posinf=0, neginf=0)
                constants.rounded[layer.node, 2] = constants.rounded.get((layer.node, 2), stated) + step


def share_taken_back(setup: Setup) -> float:
    """Of a shift that a layer keeps inheriting, by all the iterations."""
    return 1 - (1 - STEP) ** _iterations(setup)


def _iterations(setup: Setup) -> int:
    level = setup.number("accuracy_level")
    is_asked = level in {1, 2} or (
        level == 9 and setup.options.tidl.get("advanced_options:bias_calibration") != 0
    )
    return setup.advanced("calibration_iterations") if is_asked else 0


def _bias(fusion: Fusion) -> tuple[Layer, Array] | None:
    """The node whose third input is the layer's bias, and that input."""
    if fusion.kind in {"Conv", "ConvTranspose", "Gemm"}:
        for layer in fusion.layers[::-1]:
            if layer.node.op_type != "Clip" and (bias := floats_of(layer, 2)) is not None:
                return layer, bias
    return None


def _channel_means(model: onnx.ModelProto, inputs: Frames, tensors: list[str]) -> dict[str, Array]:
    frames = [
        {name: data.mean(axis=(0, *range(2, data.ndim))) for name, data in frame.items()}
        for frame in frames_on_cpu(model, inputs, tensors)
    ]
    return {name: np.mean([frame[name] for frame in frames], axis=0) for name in tensors}
