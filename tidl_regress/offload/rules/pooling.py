"""Pooling and reductions."""

import math

from tidl_regress.graphs.nodes import Shape
from tidl_regress.offload.layer import C, H, Layer
from tidl_regress.offload.rule import Rule, Source
from tidl_regress.offload.rules.every_node import at_most_four_axes, has_a_plane

MAX_PLANE = 1024
"""The most elements that a global pool takes, in the releases that have a limit."""

# Kernel, strides.
_SQUARE = {((side, side), (stride, stride)) for side, stride in ((1, 1), (1, 2), (2, 2), (3, 1), (3, 2))}
_ONE_AXIS = {(kernel, step) for step in ((1, 2), (2, 1), (1, 3), (3, 1)) for kernel in ((1, 1), step)}
_PADS_OF_3X3: dict[Shape, set[Shape]] = {(1, 1): {(1, 1)}, (2, 2): {(0, 0), (1, 1)}}
"""By strides."""

_WINDOWED = "MaxPool AveragePool"
_AVERAGES = "GlobalAveragePool AveragePool"
_EXTREMES = "ReduceMax ReduceMin"
_ARGS = "ArgMax ArgMin"
_KERNEL = "Kernel size ({kernel}) with stride ({strides}) is not supported"


def _is_global(pool: Layer) -> bool:
    if len(pool.window.kernel) > 2 and pool.setup.release.since("11.2"):
        return True  # the importer never reads such a kernel
    # The importer compares an AveragePool's kernel with the plane the wrong way round.
    return pool.node.op_type == "GlobalAveragePool" or (
        pool.node.op_type == "AveragePool" and pool.window.kernel[::-1] == pool.shape[-2:]
    )


def _is_off_the_list(pool: Layer, *, one_axis: bool) -> bool:
    form = pool.window.kernel, pool.window.strides
    return not (_is_global(pool) or form in _SQUARE or (one_axis and form in _ONE_AXIS))


def _has_odd_pads(pool: Layer) -> bool:
    if pool.window.kernel != (3, 3) or _is_global(pool):
        return False
    return pool.plane_pads not in _PADS_OF_3X3.get(pool.window.strides, ())


def _plane_is_too_large(pool: Layer) -> bool:
    return _is_global(pool) and math.prod(pool.shape[2:]) > MAX_PLANE


def _reduced_axes(reduction: Layer) -> list[int]:
    return [reduction.from_end(axis) for axis in reduction.values(1, "axes")]


RULES = (
    *has_a_plane(_WINDOWED),
    at_most_four_axes(f"{_WINDOWED} GlobalAveragePool"),
    Rule(
        _AVERAGES,
        "Kernel size (0x0) with stride (1x1) not supported",
        _plane_is_too_large,
        Source.MEASURED,
        name="global_pool_plane",
        since="10.1",
        until="11.2",
        needs="A global pool's height times width must be at most 1024",
    ),
    Rule(
        _AVERAGES,
        "GlobalAveragePool cannot support plane sizes > 1024.",
        _plane_is_too_large,
        name="global_pool_plane",
        since="11.2",
        needs="A global pool's height times width must be at most 1024",
    ),
    Rule(
        "GlobalAveragePool",
        "Only 1D and 2D GlobalAveragePool is supported",
        lambda n: n.rank > 4,
        since="11.2",
    ),
    Rule(
        _WINDOWED,
        "TIDL_PoolingLayer '': kernel size {kernel} with stride {strides} not supported",
        lambda n: _is_off_the_list(n, one_axis=n.setup.release.since("9.2")) or _has_odd_pads(n),
        name="pool_kernel",
        until="10.0",
        needs="The window must be global, 1x1 or 3x3 with stride 1 or 2, or 2x2 with stride 2; or, from"
        " 9.2, stride 2 or 3 on one axis only, with a kernel of that size or 1x1. A 3x3 window "
        "needs pads of 1, or none at stride 2",
    ),
    Rule(
        _WINDOWED,
        "Kernel size ({kernel}) with stride ({strides}) not supported",
        lambda n: _is_off_the_list(n, one_axis=True) or _has_odd_pads(n),
        Source.MEASURED,
        name="pool_kernel",
        since="10.0",
        until="11.2",
        needs="The window must be global, 1x1 or 3x3 with stride 1 or 2, or 2x2 with stride 2; or "
        "stride 2 or 3 on one axis only, with a kernel of that size or 1x1. A 3x3 window needs "
        "pads of 1, or none at stride 2",
    ),
    Rule(
        "MaxPool",
        _KERNEL,
        lambda n: _is_off_the_list(n, one_axis=True),
        name="pool_kernel",
        since="11.2",
        needs="The window must be 1x1 or 3x3 with stride 1 or 2, or 2x2 with stride 2; or stride 2 or 3"
        " on one axis only, with a kernel of that size or 1x1",
    ),
    Rule(
        "AveragePool",
        _KERNEL,
        lambda n: _is_off_the_list(n, one_axis=False),
        name="pool_kernel",
        since="11.2",
        needs="The window must be global, 1x1 or 3x3 with stride 1 or 2, or 2x2 with stride 2",
    ),
    Rule(
        _WINDOWED,
        "Only default dilations values (1,1) are supported",
        lambda n: set(n.window.dilations) != {1},
        Source.MEASURED,
        since="11.0",
    ),
    Rule(
        "MaxPool",
        "storage_order = 1 is not offloaded",
        lambda n: n.attribute("storage_order"),
        Source.MEASURED,
        since="11.0",
        until="11.2",
    ),
    Rule("MaxPool", "Number of outputs should be 1", lambda n: len(n.node.outputs) > 1, since="11.0"),
    Rule(
        _EXTREMES,
        "Unable to find initializer at index 0 for node {name}",
        lambda n: n.attribute("axes") is None,
        Source.MEASURED,
        until="11.2",
        needs="The axes must be an attribute, and not an input",
    ),
    Rule(
        f"{_EXTREMES} ReduceMean ReduceSum",
        "TIDL does not support reduction in multiple axis",
        lambda n: len(_reduced_axes(n)) != 1,
        name="reduce_several_axes",
        since="11.2",
        parser=True,
        needs="It must reduce exactly one axis",
    ),
    at_most_four_axes(_EXTREMES),
    Rule(_EXTREMES, "Reduction is only supported along height axis", lambda n: _reduced_axes(n) != [H]),
    # ONNX's default is 1, but the importer reads a missing attribute as 0.
    Rule(
        _EXTREMES,
        "Only keepdims = 1 is supported",
        lambda n: not n.attribute("keepdims"),
        since="10.0",
        needs="`keepdims` must be stated, and be 1",
    ),
    Rule(
        _ARGS,
        "Only keepdims = 1 (default) is supported",
        lambda n: not n.attribute("keepdims", 1),
        Source.MEASURED,
        since="10.0",
    ),
    Rule(
        _ARGS,
        "Only axis = -3 is supported",
        lambda n: n.axis(0) != C,
        Source.MEASURED,
        needs="The axis must be the channels, third from the end",
    ),
    at_most_four_axes(_ARGS),
    Rule(
        _ARGS,
        "select_last_index = 1 is only supported in firmware version >= 11_00_07_00",
        lambda n: n.attribute("select_last_index") and not n.setup.firmware_since("11_00_07_00"),
        since="11.0",
    ),
)
