from itertools import groupby, islice, takewhile

from tidl_regress.graphs import parse, producer
from tidl_regress.rewrites.leaf_copy import identity_kernel

TWIN = {"subgraphs": 16}
PARAMETERS = {"subgraphs": range(1, 21)}


def toy(subgraphs=17):
    conv = "Conv<group=4, kernel_shape=[3,3], pads=[1,1,1,1]>"
    links = [f"c{i} = {conv}(x{i}, w) x{i + 1} = Neg(c{i})" for i in range(subgraphs - 1)]
    w = identity_kernel(4)  # so that rounding does not build up along the chain
    return parse(
        f"toy (float[1,4,8,8] x0) => (y) {{ {' '.join(links)} [last] y = {conv}(x{subgraphs - 1}, w) }}", w=w
    )


def trigger(node, config):
    denied = config.options.denied_types
    before = producer(node)
    if before is None or before.op_type not in denied or node.op_type in denied:
        return False
    earlier = takewhile(lambda other: other is not node, node.graph)
    subgraphs = (on_arm for on_arm, _ in groupby(other.op_type in denied for other in earlier) if not on_arm)
    return len([*islice(subgraphs, 16)]) == 16
