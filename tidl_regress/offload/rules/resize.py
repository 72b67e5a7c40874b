"""Resize, Upsample and GridSample."""

import math

from tidl_regress.offload.layer import H, Layer, W
from tidl_regress.offload.rule import Rule, Source
from tidl_regress.offload.rules.every_node import at_most_four_axes

_RESIZES = "Resize Upsample"
_MODE = "Only 'nearest' and 'linear' resize mode are supported"
_SAMPLING_MODE = "Only nearest & bilinear mode is supported"
_SAMPLING_PAD = "Only zero padding mode is supported"
_HALF_PIXEL = {"half_pixel", "pytorch_half_pixel"}


def _scales(resize: Layer) -> dict[int, float]:
    """By axis, counted from the end. Empty if neither scales nor sizes are constant."""
    axes = [resize.from_end(axis) for axis in resize.attribute("axes") or range(resize.rank)]
    # Before opset 11 there is no region of interest, and the scales come second.
    if scales := resize.values(1 if len(resize.node.inputs) == 2 else 2):
        return dict(zip(axes, scales, strict=False))
    sizes = zip(axes, resize.values(3), strict=False)
    return {axis: size / (resize.shape[axis] or size) if resize.shape else 1 for axis, size in sizes}


def _plane_scales(resize: Layer) -> set[float]:
    scales = _scales(resize)
    return {scales.get(H, 1), scales.get(W, 1)}


def _coordinates(resize: Layer) -> str:
    return str(resize.attribute("coordinate_transformation_mode", "half_pixel"))


def _rounding(resize: Layer) -> str:
    """How a nearest-neighbour resize rounds; "linear" for one that interpolates."""
    mode = resize.attribute("mode", "nearest")
    return str(resize.attribute("nearest_mode", "round_prefer_floor") if mode == "nearest" else mode)


RULES = (
    Rule(
        "Resize",
        "Unable to find initializer for scales/sizes. One of the scales or sizes needs to be specified",
        lambda n: not _scales(n),
        needs="The scales or sizes must be a constant",
    ),
    Rule(
        "Upsample",
        "Unable to find float intializer",
        lambda n: not _scales(n),
        since="11.2",
        parser=True,
        needs="The scales must be a constant",
    ),
    at_most_four_axes(_RESIZES),
    Rule(_RESIZES, _MODE, lambda n: n.attribute("mode", "nearest") not in {"nearest", "linear"}),
    # ONNX's default is nearest, but the importer knows none.
    Rule("Upsample", _MODE, lambda n: not n.attribute("mode"), since="9.2", needs="The mode must be stated"),
    Rule(
        _RESIZES,
        "Resize is only supported along width and height axis",
        lambda n: any(scale != 1 for axis, scale in _scales(n).items() if axis < H),
        since="11.0",
    ),
    Rule(_RESIZES, "Scales < 1 are not supported", lambda n: min(_plane_scales(n)) < 1, since="11.0"),
    Rule(
        _RESIZES,
        "Width and Height scale should be same",
        lambda n: len(_plane_scales(n)) > 1,
        name="resize_unequal_scales",
        since="11.0",
    ),
    Rule(
        _RESIZES,
        "Non-power of 2 scales in layer {name} is not supported",
        lambda n: not math.log2(max(_plane_scales(n))).is_integer(),
        since="11.0",
        needs="The scales must be powers of 2",
    ),
    Rule(
        "Resize", "Only default antialias = 0 is supported", lambda n: n.attribute("antialias"), since="10.0"
    ),
    Rule(
        "Resize",
        "Only default keep_aspect_ratio_policy = 'stretch' is supported",
        lambda n: n.attribute("keep_aspect_ratio_policy", "stretch") != "stretch",
        since="10.0",
    ),
    # align_corners and round_prefer_floor pass with a warning, although the messages leave them out.
    Rule(
        "Resize",
        "Only 'half_pixel', 'pytorch_half_pixel' and 'asymmetric' "
        "coordinate_transformation_mode is supported",
        lambda n: _coordinates(n) not in {*_HALF_PIXEL, "asymmetric", "align_corners"},
        since="11.0",
    ),
    Rule(
        "Resize",
        "Only 'round_prefer_ceil' nearest mode is supported "
        "when coordinate_transformation_mode is 'half_pixel' or 'pytorch_half_pixel'",
        lambda n: _coordinates(n) in _HALF_PIXEL and _rounding(n) in {"floor", "ceil"},
        since="11.0",
    ),
    Rule(
        "Resize",
        "'pytorch_half_pixel' coordinate_transformation_mode is not supported for Resize output shapes <= 1",
        lambda n: _coordinates(n) == "pytorch_half_pixel" and 1 in n.output_shape[H:],
        since="11.0",
    ),
    Rule(
        "Resize",
        "Only 'floor' nearest mode is supported when coordinate_transformation_mode is 'asymmetric'",
        lambda n: _coordinates(n) == "asymmetric" and _rounding(n) not in {"floor", "linear"},
        since="11.0",
    ),
    Rule(
        "Resize",
        "'linear' resize mode is not supported when coordinate_transformation_mode is 'asymmetric'",
        lambda n: _coordinates(n) == "asymmetric" and _rounding(n) == "linear",
        since="11.0",
    ),
    Rule(
        "Resize",
        "Only default exclude_outside = 0 is supported",
        lambda n: n.attribute("exclude_outside"),
        since="11.0",
    ),
    Rule(
        "GridSample",
        "Only nearest mode is supported",
        lambda n: n.attribute("mode") != "nearest",
        Source.DOCS,
        until="11.0",
    ),
    Rule(
        "GridSample",
        "Grid input should be a constant initializer in the network",
        lambda n: 1 in n.variables,
        Source.DOCS,
        until="11.0",
    ),
    Rule(
        "GridSample",
        _SAMPLING_MODE,
        lambda n: n.attribute("mode", "bilinear") not in {"nearest", "bilinear"},
        Source.MEASURED,
        since="11.0",
    ),
    Rule(
        "GridSample",
        _SAMPLING_PAD,
        lambda n: n.attribute("padding_mode", "zeros") != "zeros",
        Source.MEASURED,
    ),
    # The importer knows neither of ONNX's defaults.
    Rule("GridSample", _SAMPLING_MODE, lambda n: not n.attribute("mode"), since="11.2"),
    Rule("GridSample", _SAMPLING_PAD, lambda n: not n.attribute("padding_mode"), since="11.2"),
    Rule(
        "GridSample",
        "Only 2D grid indices are supported",
        lambda n: n.input_shape(1)[W:] != (2,),
        since="11.0",
    ),
)
