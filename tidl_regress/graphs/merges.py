"""Which neighbours TIDL's importer merges into a convolution or a pool."""

from tidl_regress.graphs.affine import (
    OnArm,
    affine_layer,
    affine_run,
    after_affine_run,
    changes_nothing,
    is_affine,
    is_channel_scale,
    never,
    source,
)
from tidl_regress.graphs.answers import answered_once
from tidl_regress.graphs.extents import operand, pads_plane_only
from tidl_regress.graphs.fusions import gelu
from tidl_regress.graphs.neighbours import gives_model_output, only_reader
from tidl_regress.graphs.nodes import (
    Node,
    Shape,
    attribute,
    constant,
    consumers,
    input_shape,
    output_shape,
    producer,
    window,
)
from tidl_regress.graphs.precision import is_asymmetric
from tidl_regress.options import Config

_HEAD_READERS = frozenset(["Flatten", "Gemm", "MatMul", "Reshape", "Softmax"])


def plane_pads(pad: Node | None) -> Shape:
    """Top, left, bottom and right of a Pad that adds zeros to the last two axes; empty for any other node."""
    if pad is None or pad.op_type != "Pad" or not pads_plane_only(pad):
        return ()
    rank, pads, fill = len(input_shape(pad)), operand(pad, "pads", 1), constant(pad, 2)
    if attribute(pad, "value") or (fill is not None and fill.any()):
        return ()
    axes = [axis % rank for axis in operand(pad, "axes", 3) or range(rank)]
    sides = dict(zip([(end, axis) for end in (0, 1) for axis in axes], pads, strict=True))
    return tuple(sides.get((end, axis), 0) for end in (0, 1) for axis in (rank - 2, rank - 1))


def pads_before(node: Node) -> Shape:
    """Those of the Pad that only this node reads."""
    pad = producer(node, op_type="Pad")
    return plane_pads(pad) if pad is not None and only_reader(pad) else ()


def merged_pads(node: Node) -> Shape:
    """Those of the Pad that is merged into this Conv or pool; empty if none is."""
    if not (pads := pads_before(node)) or "Average" in node.op_type:
        return pads
    halves = tuple(side // 2 for side in window(node).kernel)
    return pads if halves == (max(pads[::2]), max(pads[1::2])) else ()


def outgrows_input(conv: Node) -> bool:
    """Whether its output is larger on an axis and smaller on none, so that the importer adds a Pad layer."""
    growth = [new - old for old, new in zip(input_shape(conv)[2:], output_shape(conv)[2:], strict=False)]
    return len(growth) == 2 and min(growth) >= 0 < max(growth)


def pads_on_the_fly(config: Config) -> bool:
    """TDA4VM keeps a border of zeros in memory instead, and skips some of the importer's passes."""
    return config.soc.name != "am68pa"


def has_unpadded_axis(conv: Node) -> bool:
    old = window(conv)
    return any(side > 1 and not any(old.pads[axis::2]) for axis, side in enumerate(old.kernel))


def starts_elsewhere(conv: Node, config: Config) -> bool:
    """Whether a Conv's first window is misplaced. The importer keeps one flag for the sides of both axes."""
    old, plane = window(conv), input_shape(conv)[2:]
    top, left, bottom, right = old.pads
    is_end_heavy = top < bottom and left < right
    for axis, size in enumerate(plane):
        reach = (old.kernel[axis] - 1) * old.dilations[axis] + 1
        total = (output_shape(conv)[axis + 2] - 1) * old.strides[axis] + reach - size
        larger = max(old.pads[axis::2])
        if config.bits == 32 or not pads_on_the_fly(config):
            start = larger - reach // 2 + int(total / 2) if is_end_heavy else larger
        else:
            start = old.pads[axis] if max(old.strides) == 1 else (max(total, 0) + (not is_end_heavy)) // 2
        if start != old.pads[axis]:
            return True
    return False


@answered_once
def is_patch_embedding(node: Node | None) -> bool:
    """A Conv over separate square patches of 4x4 or more, which becomes a matrix product."""
    if node is None or node.op_type != "Conv" or len(shape := input_shape(node)) != 4:
        return False
    old = window(node)
    if len(sides := {*old.kernel, *old.strides}) != 1 or (side := sides.pop()) < 4:
        return False
    is_plain = old.group == 1 and old.dilations == (1, 1) and not any(old.pads)
    return is_plain and shape[2] % side == shape[3] % side == 0


def folded_forward(last: Node, config: Config, on_arm: OnArm = never) -> tuple[list[Node], Node] | None:
    """The affine layer that ends here and the Conv after it, if the first is folded into the second."""
    if not (is_affine(last) or is_channel_scale(last)):
        return None
    reader = only_reader(last)
    if reader is not None and reader.op_type == "Pad":
        reader = only_reader(reader, "Conv")
        reader = reader if reader is not None and merged_pads(reader) else None
    if reader is None or reader.op_type != "Conv" or len(input_shape(reader)) != 4:
        return None
    if is_asymmetric(config) or str(config.options.tidl.get("advanced_options:pre_batchnorm_fold")) == "0":
        return None
    layer = [node for node in affine_layer(last, on_arm) if not gelu(node) and not changes_nothing(node)]
    is_folded = layer and not is_patch_embedding(reader) and affine_layer(reader) != [reader]
    return (layer, reader) if is_folded else None


def last_merged(conv: Node) -> Node:
    """The last of the affine nodes and the activation that a Conv takes in after it, or else itself."""
    last, _ = after_affine_run(conv)
    return only_reader(last, "Relu") or only_reader(last, "Clip") or last


def activated(node: Node) -> Node | None:
    """The node that only this activation reads, looking back past any affine ones."""
    maker = source(node)
    return affine_run(maker)[0] if maker is not None and only_reader(maker) else None


def pool_before_dense_conv(conv: Node, *, ends_subgraph: bool = False) -> Node | None:
    """The average pool before a 1x1 Conv on one pixel that becomes a fully connected layer."""
    pool = producer(conv)
    if pool is None or "AveragePool" not in pool.op_type or not only_reader(pool):
        return None
    if input_shape(conv)[2:] != (1, 1) or window(conv).kernel != (1, 1) or affine_layer(conv):
        return None
    last = last_merged(conv)
    is_head = gives_model_output(last) or any(reader.op_type in _HEAD_READERS for reader in consumers(last))
    return pool if (is_head or ends_subgraph) and input_shape(pool)[2:] != (1, 1) else None
