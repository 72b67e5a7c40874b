"""Translates a job into the settings of `tidl_model_import.out`. What has no translation is never dropped."""

import math
import re
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from tidl_regress.compare import Array
from tidl_regress.errors import Unavailable, UserError
from tidl_regress.graphs.shapes import real_inputs
from tidl_regress.job import Job
from tidl_regress.options import PINNED, Options
from tidl_regress.targets import Release

Settings = dict[str, object]

FLOAT = 6
_ELEMENT_TYPES = {"uint8": 0, "int8": 1, "uint16": 2, "int16": 3, "float32": FLOAT}
KEYS = {
    "accuracy_level": "calibrationOption",
    "debug_level": "debugTraceLevel",
    "tensor_bits": "numParamBits",
    "advanced_options:add_data_convert_ops": "addDataConvertToNet",
    "advanced_options:c7x_firmware_version": "c7xFirmwareVersion",
    "advanced_options:calibration_iterations": "biasCalibrationIterations",
    "advanced_options:enable_shape_folding": "enableShapeFolding",
    "advanced_options:high_resolution_optimization": "enableHighResOptimization",
    "advanced_options:inference_mode": "inferenceMode",
    "advanced_options:num_cores": "numCores",
    "advanced_options:optimize_batchnorm_higherdims": "optimizeBatchNormHigherDims",
    "advanced_options:output_feature_16bit_names_list": "outputFeature16bitNamesList",
    "advanced_options:params_16bit_names_list": "params16bitNamesList",
    "advanced_options:pre_batchnorm_fold": "foldPreBnConv2D",
    "advanced_options:quant_params_proto_path": "quantParamsPrototxtFile",
    "advanced_options:quantization_scale_type": "quantizationStyle",
    "advanced_options:softmax16BitScaleUpdate": "softmax16BitScaleUpdate",
    "advanced_options:use16BitForTopK": "use16BitForTopK",
}
_POWERS_OF_TWO, _ASYMMETRIC = 3, 6
_BIASES_ONLY, _MIN_MAX = 4, 132
CODES = {
    "calibrationOption": {"0": 64, "1": 7, "2": _MIN_MAX},
    "quantizationStyle": {
        "0": 2,
        "1": _POWERS_OF_TWO,
        "4": _ASYMMETRIC,
    },  # eTIDL_QuantStyle in TI's itidl_ti.h
}
AXES = ("numBatches", "inDIM1", "inDIM2", "inNumChannels", "inHeight", "inWidth")


def import_settings(job: Job, release: Release) -> Settings:
    """All but the paths."""
    settings = _from_options(job.options)
    names = [value.name for value in real_inputs(job.model)]
    outputs = [value.name for value in job.model.graph.output]
    stacks = {name: np.stack([frame[name] for frame in job.inputs]) for name in names}
    each = [
        _shape(name, stack.shape[1:], release) | _encoding(name, stack, job.options.bits, settings)
        for name, stack in stacks.items()
    ]
    settings |= {key: [own[key] for own in each] for own in each[:1] for key in own}
    # Old importers know four axes.
    if not release.since("11.2") and all(stack.ndim <= 5 for stack in stacks.values()):
        settings = {key: value for key, value in settings.items() if not key.startswith("inDIM")}
    if str(settings["addDataConvertToNet"]) in {"2", "3"}:
        settings["outElementType"] = [FLOAT] * len(outputs)
    settings |= (
        {"executeNetworkCompiler": 0} if job.options.bits == 32 else {"numFeatureBits": job.options.bits}
    )
    # Without the lists, the raw files follow the order of TIDL's own layers.
    return {
        "modelType": 2,
        "inDataNamesList": ",".join(names),
        "outDataNamesList": ",".join(outputs),
        **settings,
    }


def write_config(path: Path, settings: Mapping[str, object]) -> None:
    path.write_text("".join(f"{key} = {_spelt(value)}\n" for key, value in settings.items()))


def _spelt(value: object) -> str:
    if isinstance(value, list):
        return " ".join(map(str, value))
    return f'"{value}"' if isinstance(value, str | Path) else str(value)


def _from_options(options: Options) -> Settings:
    if options.optimiser:
        raise Unavailable("the config-file flow has no ONNX Runtime, and so not its optimiser")
    settings: Settings = {}
    for name, value in options.tidl.items():
        key, text = KEYS.get(name), ",".join(options.listed(name))
        # The whole model is one network, and every input calibrates it.
        if (key is None and value == PINNED.get(name)) or name.endswith(":calibration_frames"):
            continue
        if key is None or (key in CODES and text not in CODES[key]):
            raise Unavailable(f"the config-file flow has no setting for {name}={value}")
        if not re.fullmatch(r"[\w./:,-]*", text, re.ASCII):
            raise UserError(f"{name}={value!r} cannot be written into one of TI's config files.")
        is_number = text.isdigit() and not key.endswith("List")
        if text:
            settings[key] = CODES[key][text] if key in CODES else int(text) if is_number else text
    if settings["quantizationStyle"] == _ASYMMETRIC and settings["calibrationOption"] != _MIN_MAX:
        settings["calibrationOption"] = _BIASES_ONLY  # as TI does in the ONNX Runtime flow
    return settings


def _shape(name: str, shape: tuple[int, ...], release: Release) -> Settings:
    if len(shape) > len(AXES):
        raise Unavailable(f"the config-file flow cannot describe input {name}, which has {len(shape)} axes")
    if len(shape) == 4 and not release.since("11.2"):
        shape = (shape[0], 1, 1, *shape[1:])  # from 11.2, N is simply the fourth axis from the end
    return dict(zip(AXES, (1,) * (len(AXES) - len(shape)) + shape, strict=True))


def _encoding(name: str, frames: Array, bits: int, settings: Settings) -> Settings:
    """By default the network takes uint8 at scale 1, which would turn floats in [-1, 1] into zeros."""
    if (raw := _ELEMENT_TYPES.get(frames.dtype.name)) is None:
        raise Unavailable(f"the config-file flow has no raw format for input {name}, which is {frames.dtype}")
    inside, scale = raw, 1.0
    if raw == FLOAT and bits != 32:
        integer = f"{'' if (frames < 0).any() else 'u'}int{bits}"
        largest = float(np.abs(frames).max(where=np.isfinite(frames), initial=0))
        inside, scale = _ELEMENT_TYPES[integer], np.iinfo(integer).max / (largest or 1)
        if settings["quantizationStyle"] == _POWERS_OF_TWO:
            scale = 2.0 ** math.floor(math.log2(scale))
    return {"rawDataInElementType": raw, "inElementType": inside, "inQuantFactor": scale}
