from tidl_regress.graphs import attribute, constant, input_shape, parse
from tidl_regress.rewrites.pooling import mean_as_pool
from tidl_regress.toys.planes import level_planes

TWIN = {"op": "GlobalAveragePool"}


def toy(op="ReduceMean<axes=[2,3]>"):
    return parse(f"toy (float[1,32,4,4] x) => (y) {{ [mean] y = {op}(x) }}")


def inputs(rng, **params):
    return {"x": level_planes(rng, 32, 4, 4)}


def trigger(node, config):
    axes = attribute(node, "axes", constant(node, 1))
    return len(input_shape(node)) == 4 and axes is not None and {axis % 4 for axis in axes} == {2, 3}


rewrite = mean_as_pool
