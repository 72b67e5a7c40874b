from tidl_regress.graphs import attribute, input_shape, parse, weights
from tidl_regress.rewrites.convolutions import ungroup

TWIN = {"group": 1}
PARAMETERS = {"group": [1, 2, 4, 8], "size": range(2, 17)}


def toy(group=2, size=8):
    return parse(
        f"""toy (float[1,8,{size},{size}] x) => (y) {{
            [up] y = ConvTranspose<group={group}, kernel_shape=[4,4], strides=[2,2], pads=[1,1,1,1]>(x, w)
        }}""",
        w=weights(8, 8 // group, 4, 4),
    )


def is_spared(node, config):
    """From 11_02_04_00, the importer's order of weights happens to be right for two shapes."""
    filters = input_shape(node, 1)
    suits = len(filters) == 4 and (filters[1] == 1 or filters[0] == attribute(node, "group", 1) ** 2)
    return suits and config.release.since("11_02_04_00")


def trigger(node, config):
    return attribute(node, "group", 1) > 1 and not is_spared(node, config)


rewrite = ungroup
