"""Rewrites that move padding between a Pad, a convolution's attribute and a Slice."""

from collections.abc import Sequence

import onnx_ir as ir

from tidl_regress.graphs.merges import pads_before, plane_pads
from tidl_regress.graphs.nodes import (
    Node,
    attribute,
    input_shape,
    output_shape,
    producer,
    static_shape,
    window,
)
from tidl_regress.options import Config
from tidl_regress.rewrites.base import require, rewrite
from tidl_regress.rewrites.replacement import Replacement


@rewrite(exact=True)
def absorb_pad(node: Node, config: Config) -> None:
    """Move the Pad before the Conv into its `pads`."""
    new = Replacement(node)
    require(pads_before(node), "no Pad of zeros comes before it")
    unpadded, pads = _all_pads(new)
    new.finish(new.windowed(unpadded, pads=pads))


@rewrite(exact=True)
def pad_apart(node: Node, config: Config) -> None:
    """Pad in a Pad node, behind a Reshape that keeps the importer from merging it back."""
    new = Replacement(node)
    unpadded, (top, left, bottom, right) = _all_pads(new)
    padded = new.op("Pad", unpadded, pads=[0, 0, top, left, 0, 0, bottom, right])
    new.finish(new.windowed(new.reshape(padded, static_shape(padded)), pads=[0] * 4))


@rewrite(exact=True)
def drop_unused_pads(node: Node, config: Config) -> None:
    """Drop the end pads that no window reaches."""
    new, old = Replacement(node), window(node)
    pads = list(old.pads)
    for axis, size in enumerate(new.shape(4)[2:]):
        reach = (old.kernel[axis] - 1) * old.dilations[axis] + 1
        spare = (size + sum(old.pads[axis::2]) - reach) % old.strides[axis]
        pads[axis + 2] -= min(spare, pads[axis + 2])
    require(tuple(pads) != old.pads, "its windows reach all of its pads")
    new.finish(new.windowed(new.x, pads=pads))


@rewrite(exact=True)
def pad_evenly_then_slice(node: Node, config: Config) -> None:
    """Pad both ends of each axis alike, by at least half the kernel, and slice the result."""
    new, old = Replacement(node), window(node)
    unpadded, pads = _all_pads(new)
    require(old.strides == (1, 1), "it has a stride")
    even = [max(*pads[at::2], (old.kernel[at] - 1) * old.dilations[at] // 2) for at in (0, 1)]
    larger = new.windowed(unpadded, pads=even * 2)
    new.finish(_cropped(new, larger, [even[0] - pads[0], even[1] - pads[1]], output_shape(node)[2:]))


@rewrite(exact=True)
def crop_by_slice(node: Node, config: Config) -> None:
    """Take the negative pads with Slice."""
    new, pads = Replacement(node), plane_pads(node)
    require(pads and min(pads) < 0, "it does not crop the plane")
    cut, (top, left, bottom, right) = [max(0, -pad) for pad in pads], (max(0, pad) for pad in pads)
    sizes = [size - sum(cut[at::2]) for at, size in enumerate(input_shape(node)[-2:])]
    result, leading = _cropped(new, new.x, cut[:2], sizes), [0] * (len(input_shape(node)) - 2)
    if max(pads) > 0:
        result = new.op("Pad", result, pads=[*leading, top, left, *leading, bottom, right])
    new.finish(result)


@rewrite(exact=True)
def deconv_then_slice(node: Node, config: Config) -> None:
    """Compute the whole output, without pads, and slice it."""
    new = Replacement(node)
    new.shape(4)
    is_stated = attribute(node, "output_shape") is None and attribute(node, "auto_pad", "NOTSET") == "NOTSET"
    require(is_stated, "its pads are not spelt out")
    whole = new.windowed(new.x, pads=[0] * 4)
    new.finish(_cropped(new, whole, window(node).pads[:2], output_shape(node)[2:]))


def _all_pads(new: Replacement) -> tuple[ir.Value | None, list[int]]:
    """The input before any Pad, and the pads of that and of the node together."""
    new.shape(4)
    pad, added = producer(new.node), pads_before(new.node)
    if pad is None or not added:
        return new.x, list(window(new.node).pads)
    require(min(added) >= 0, "the Pad before it crops")
    return pad.inputs[0], [more + own for more, own in zip(added, window(new.node).pads, strict=True)]


def _cropped(new: Replacement, value: ir.Value, starts: Sequence[int], sizes: Sequence[int]) -> ir.Value:
    shape = static_shape(value)
    require(shape, "its shapes are not known")
    for axis, start, size in zip((len(shape) - 2, len(shape) - 1), starts, sizes, strict=True):
        if size != shape[axis]:
            value = new.op("Slice", value, starts=[start], ends=[start + size], axes=[axis])
    return value
