from tidl_regress.graphs import consumers, parse, weights
from tidl_regress.graphs.precision import changes_width, is_asymmetric, is_listed

TWIN = {"op": "Tanh"}
PARAMETERS = {"op": ["HardSigmoid", "Abs", "Tanh"]}


def toy(op="HardSigmoid", after_conv=False):
    if after_conv:
        body = f"features = Conv<kernel_shape=[1,1]>(x, w) [active] y = {op}(features)"
        return parse(f"toy (float[1,8,8,8] x) => (y) {{ {body} }}", w=weights(8, 8, 1, 1))
    return parse(f"toy (float[1,8,8,8] x) => (y) {{ [active] y = {op}(x) }}")


def trigger(node, config):
    if not is_asymmetric(config):
        return False
    has_few_tables = (config.soc.name, config.bits) in {("am62a", 8), ("am62a", 16), ("am67a", 16)}
    return has_few_tables or (node.op_type == "HardSigmoid" and is_wide(node, config))


def is_wide(node, config):
    """A join that is not listed itself widens all its inputs when one of them is wide."""
    joins = [reader for reader in consumers(node) if not is_listed(reader, config, "output_feature")]
    near = [node, *(maker for join in joins for maker in join.predecessors())]
    is_near_a_list = any(is_listed(each, config, "output_feature") for each in near)
    return config.bits == 16 or is_near_a_list or changes_width(node, config)
