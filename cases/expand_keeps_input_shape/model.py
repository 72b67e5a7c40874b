from tidl_regress.graphs import constant_layout, ints, parse, weights
from tidl_regress.graphs.placeholder import misled_reader
from tidl_regress.offload import apart_from
from tidl_regress.rewrites.fences import fence_output

TWIN = {"shape": (1, 3, 1, 8)}
PARAMETERS = {"shape": [(1, 1, 8, 8), (1, 3, 1, 8), (1, 3, 8, 1)]}


def toy(shape=(1, 1, 8, 8)):
    body = "large = Expand(x, sizes) y = Conv<pads=[1,1,1,1]>(large, w)"
    return parse(
        f"toy (float{list(shape)} x) => (y) {{ {body} }}",
        sizes=ints(1, 3, 8, 8),
        w=weights(4, 3, 3, 3),
    )


def trigger(node, config):
    return constant_layout(node, 0) is None and misled_reader(node, apart_from(node, config)) is not None


rewrite = fence_output
