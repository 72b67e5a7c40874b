from tidl_regress.graphs import input_shape, parse
from tidl_regress.graphs.extents import operand
from tidl_regress.offload import refused_by
from tidl_regress.rewrites.pooling import mean_as_pool
from tidl_regress.toys.planes import level_planes

TWIN = {"op": "GlobalAveragePool"}


def toy(op="ReduceMean<axes=[2,3]>"):
    return parse(f"toy (float[1,32,4,4] x) => (y) {{ [mean] y = {op}(x) }}")


def inputs(rng, **params):
    return {"x": level_planes(rng, 32, 4, 4)}


def is_over_plane(node):
    return len(input_shape(node)) == 4 and {axis % 4 for axis in operand(node, "axes", 1)} == {2, 3}


trigger = refused_by("reduce_several_axes", "operator_type", where=is_over_plane)
rewrite = mean_as_pool
