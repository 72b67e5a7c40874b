from tidl_regress.graphs import only_reader, parse
from tidl_regress.graphs.precision import stacks_planes
from tidl_regress.rewrites.fixed_point import on_three_axes

TWIN = {"slices": 1}
PARAMETERS = {"slices": [1, 2, 3]}


def toy(slices=3):
    return parse(f"toy (float[1,{slices},4,8,8] x) => (y) {{ [gate] y = Sigmoid(x) }}")


def inputs(rng, slices=3):
    return {"x": rng.uniform(-4, 4, (1, slices, 4, 8, 8)).astype("float32")}


def trigger(node, config):
    product = only_reader(node, "Mul")
    is_silu = product is not None and node.inputs[0] in product.inputs
    return config.soc.name == "am62a" and config.bits == 8 and stacks_planes(node) and not is_silu


rewrite = on_three_axes
