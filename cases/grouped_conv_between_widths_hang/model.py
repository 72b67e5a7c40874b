import numpy as np

from tidl_regress import rewrites
from tidl_regress.graphs import attribute, input_shape, only_reader, parse, producer, weights
from tidl_regress.graphs.affine import is_affine, is_channel_scale
from tidl_regress.graphs.merges import last_merged
from tidl_regress.graphs.nodes import input_value
from tidl_regress.graphs.precision import is_asymmetric, is_listed

TWIN = {"has_bias": True}
PARAMETERS = {"has_bias": [False, True], "group": [1, 2, 8]}


def toy(has_bias=False, group=8):
    return parse(
        f"""toy (float[1,8,8,8] x) => (y) {{
            features = Conv(x, w, b)
            grouped = Conv<group={group}, pads=[1,1,1,1]>(features, d{", b" * has_bias})
            y = Conv(grouped, w, b)
        }}""",
        w=weights(8, 8, 1, 1),
        d=weights(8, 8 // group, 3, 3),
        b=weights(8) / 10,
    )


def trigger(node, config):
    if input_value(node, 2) is not None or attribute(node, "group", 1) == 1 or not is_asymmetric(config):
        return False
    if is_channel_scale(node) or is_affine(only_reader(node)):  # it becomes another layer, or gains a bias
        return False
    last = last_merged(node)
    return is_listed(last, config, "output_feature") != is_listed(producer(node), config, "output_feature")


@rewrites.rewrite(exact=True)
def rewrite(node, config):
    """Give it a bias of zeros."""
    new, filters = rewrites.Replacement(node), input_shape(node, 1)
    rewrites.require(input_value(node, 2) is None and bool(filters), "it has a bias, or unknown weights")
    new.finish(new.again(new.x, node.inputs[1], new.floats(np.zeros(filters[0]))))
