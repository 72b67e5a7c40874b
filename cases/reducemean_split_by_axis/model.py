import numpy as np

from tidl_regress.graphs import attribute, constant, parse, producer
from tidl_regress.rewrites.pooling import two_means_as_pool
from tidl_regress.toys.planes import level_planes

TWIN = {"split": False}


def toy(split=True):
    means = "columns = ReduceMean<axes=[2]>(x) [mean] y = ReduceMean<axes=[3]>(columns)"
    return parse(
        f"toy (float[1,16,7,7] x) => (y) {{ {means if split else '[mean] y = GlobalAveragePool(x)'} }}"
    )


def inputs(rng, **params):
    return {"x": level_planes(rng, 16, 7, 7)}


def over_one_axis(mean):
    axes = attribute(mean, "axes", constant(mean, 1))
    return axes is not None and np.size(axes) == 1


def trigger(node, config):
    first = producer(node, op_type="ReduceMean")
    return first is not None and over_one_axis(first) and over_one_axis(node)


rewrite = two_means_as_pool
