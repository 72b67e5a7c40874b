from tidl_regress.graphs import gives_model_output, parse, weights
from tidl_regress.rewrites.leaf_copy import copy_of, identity_kernel
from tidl_regress.rewrites.movement import copy_for_outside

TWIN = {"leaf": True}


def toy(leaf=False):
    return parse(
        f"""toy (float[1,4,8,8] x) => ({"features_copy" if leaf else "features"}, y) {{
            features = Conv<kernel_shape=[1,1]>(x, w1)
            y = Conv<kernel_shape=[1,1]>(features, w2)
            {copy_of("features", 4) if leaf else ""}
        }}""",
        w1=weights(4, 4, 1, 1),
        w2=weights(4, 4, 1, 1, seed=1),
        **({"identity": identity_kernel(4)} if leaf else {}),
    )


def trigger(node, config):
    if str(config.options.tidl["advanced_options:add_data_convert_ops"]) != "3":
        return False
    denied = config.options.denied_types
    if node.op_type in denied or not (denied or gives_model_output(node)):
        return False
    for output in node.outputs:
        on_arm = [reader.op_type in denied for reader in output.consumers()]
        if not all(on_arm) and (any(on_arm) or output.is_graph_output()):
            return True
    return False


rewrite = copy_for_outside
