from tidl_regress import rewrites
from tidl_regress.graphs import attribute, input_shape, window
from tidl_regress.rewrites.replacement import evened
from tidl_regress.toys.patterns import spelt_out

TWIN = {"top": 1}
PARAMETERS = {"top": [0, 1, 2], "left": [0, 1], "bottom": [0, 1, 2], "right": [0, 1]}


def toy(top=0, left=1, bottom=1, right=1):
    pads = [top, left, bottom, right]
    return spelt_out(f"[pool] y = MaxPool<kernel_shape=[3,3], strides=[2,2], pads={pads}>(x)")


def starts(node, pads, is_end_heavy):
    """The top and left pads that the importer works out."""
    pool, found = window(node), []
    for axis, size in enumerate(input_shape(node)[2:]):
        total = sum(pads[axis::2])
        unused = (size + total - pool.kernel[axis]) % pool.strides[axis]
        found.append((max(total - unused, 0) + (not is_end_heavy)) // 2)
    return found


def trigger(node, config):
    pads = window(node).pads
    if config.bits == 32 or not any(pads) or not len(pads) == len(input_shape(node)) == 4:
        return False
    is_end_heavy = attribute(node, "auto_pad") == "SAME_UPPER" or (pads[0] < pads[2] and pads[1] < pads[3])
    return starts(node, pads, is_end_heavy) != list(pads[:2])


@rewrites.rewrite(exact=True)
def rewrite(node, config):
    """Pad both ends of each axis alike, and slice off what that adds."""
    new, old = rewrites.Replacement(node), window(node)
    pads, skipped = evened(old.pads, old.strides)
    rewrites.require(node.op_type == "MaxPool", "TIDL divides a padded mean by the wrong count")
    rewrites.require(pads[0] < old.kernel[0] and pads[1] < old.kernel[1], "even pads would fill a window")
    rewrites.require(starts(node, pads, False) == pads[:2], "even pads would be moved too")
    rewrites.require(not attribute(node, "ceil_mode"), "ceil_mode would add other windows")
    new.finish(new.trimmed(new.windowed(new.x, pads=pads), skipped))
