"""Rewrites of Conv and ConvTranspose."""

import numpy as np

from tidl_regress.graphs.nodes import Node, attribute, output_shape, window
from tidl_regress.offload.rules.convolution import widest_depthwise_pad
from tidl_regress.options import Config
from tidl_regress.rewrites.base import require, rewrite
from tidl_regress.rewrites.leaf_copy import identity_kernel
from tidl_regress.rewrites.replacement import Replacement, evened

MAX_UNGROUPED_BYTES = 2**28


@rewrite(exact=True)
def ungroup(node: Node, config: Config) -> None:
    """Use one group, with block-diagonal weights."""
    new, groups = Replacement(node), attribute(node, "group", 1)
    weights = new.data(1)
    require(weights.nbytes * groups <= MAX_UNGROUPED_BYTES, "its weights would grow past 256 MiB")
    rows, columns = weights.shape[0] // groups, weights.shape[1]
    dense = np.zeros((rows * groups, columns * groups, *weights.shape[2:]), weights.dtype)
    for group, block in enumerate(np.split(weights, groups)):
        dense[group * rows : (group + 1) * rows, group * columns : (group + 1) * columns] = block
    new.finish(new.again(new.x, dense, group=1))


@rewrite(exact=True)
def pad_in_steps(node: Node, config: Config) -> None:
    """Add the excess pad in a depthwise convolution that only copies its input.

    A Pad node would not do: ONNX Runtime's optimiser and TIDL's importer can both merge it back.
    """
    new = Replacement(node)
    _, channels, _, width = new.shape(4)
    top, left, bottom, right = window(node).pads
    # The SoCs with the narrow accelerator also refuse a pad that is wider than the input.
    limit = max(2, min(widest_depthwise_pad(config.soc, config.bits), width))
    copying = new.floats(identity_kernel(channels))
    wider = new.x
    while max(left, right) > limit:
        before, after = (min(max(pad - limit, 0), limit - 1) for pad in (left, right))
        pads = [1, before + 1, 1, after + 1]
        wider = new.op("Conv", wider, copying, group=channels, kernel_shape=[3, 3], pads=pads)
        left, right = left - before, right - after
    new.finish(new.windowed(wider, pads=[top, left, bottom, right]))


@rewrite(exact=True)
def drop_idle_taps(node: Node, config: Config) -> None:
    """Drop the kernel's rows and columns that only ever read padding."""
    new, old = Replacement(node), window(node)
    sizes, weights, pads = new.shape(4)[2:], new.data(1), list(old.pads)
    for axis, (size, positions) in enumerate(zip(sizes, output_shape(node)[2:], strict=True)):
        starts = np.arange(positions) * old.strides[axis] - old.pads[axis]
        reads = starts[:, None] + np.arange(old.kernel[axis]) * old.dilations[axis]
        busy = np.flatnonzero(((reads >= 0) & (reads < size)).any(axis=0)).tolist()
        require(busy, "it reads nothing but padding")
        weights = weights.take(range(busy[0], busy[-1] + 1), axis=axis + 2)
        pads[axis] -= busy[0] * old.dilations[axis]
        pads[axis + 2] -= (old.kernel[axis] - 1 - busy[-1]) * old.dilations[axis]
    kernel = list(weights.shape[2:])
    require(min(pads) >= 0 and tuple(kernel) != old.kernel, "no part of its kernel can be dropped")
    dilations = [1 if side == 1 else step for side, step in zip(kernel, old.dilations, strict=True)]
    new.finish(new.windowed(new.x, weights, kernel_shape=kernel, pads=pads, dilations=dilations))


@rewrite(exact=True)
def widen_even_kernel(node: Node, config: Config) -> None:
    """Widen the kernel by a row and a column of zeros."""
    new, old = Replacement(node), window(node)
    new.shape(4)
    weights = np.pad(new.data(1), [(0, 0), (0, 0), (1, 0), (1, 0)])
    before = [pad + step for pad, step in zip(old.pads, old.dilations, strict=False)]
    pads, skipped = evened([*before, *old.pads[2:]], old.strides)
    wider = new.windowed(new.x, weights, kernel_shape=list(weights.shape[2:]), pads=pads)
    new.finish(new.trimmed(wider, skipped))


@rewrite(exact=True)
def stride_by_pool(node: Node, config: Config) -> None:
    """Convolve at stride 1, and take the stride in 1x1 MaxPools."""
    new, old = Replacement(node), window(node)
    new.shape(4)
    pads, skipped = evened(old.pads, [1, 1])
    dense = new.windowed(new.x, strides=[1, 1], pads=pads)
    if tuple(pads) != old.pads:
        spans = [
            (size - 1) * step + 1 for size, step in zip(output_shape(node)[2:], old.strides, strict=True)
        ]
        dense = new.trimmed(dense, skipped, spans)
    new.finish(new.thinned(dense, *old.strides))


@rewrite(exact=True)
def deconv_as_4x4(node: Node, config: Config) -> None:
    """Lay the weights out in a plain 4x4 kernel with a pad of 1, and zeros in the gaps."""
    new, old = Replacement(node), window(node)
    new.shape(4)
    require(old.strides == (2, 2), "its stride is not 2")
    require(attribute(node, "output_shape") is None, "it states its output's shape")
    is_ambiguous = attribute(node, "auto_pad", "").startswith("SAME") and any(
        attribute(node, "output_padding", ())
    )
    require(not is_ambiguous, "runtimes disagree on `output_padding` beside `auto_pad`")
    weights = new.data(1)
    wide = np.zeros((*weights.shape[:2], 4, 4), weights.dtype)
    taps = [1 - old.pads[axis] + np.arange(old.kernel[axis]) * old.dilations[axis] for axis in (0, 1)]
    require(all(0 <= at[0] <= at[-1] <= 3 for at in taps), "its kernel does not fit in 4x4 with a pad of 1")
    wide[:, :, taps[0][:, None], taps[1]] = weights
    extra = [out - 2 * size for out, size in zip(output_shape(node)[2:], new.shape(4)[2:], strict=True)]
    require(set(extra) <= {-1, 0, 1}, "its output is not about twice the size of its input")
    pads = [1, 1, *(1 - more for more in extra)]
    plain = {"kernel_shape": [4, 4], "pads": pads, "dilations": None, "output_padding": None}
    new.finish(new.windowed(new.x, wide, **plain))
