from tidl_regress.graphs import parse
from tidl_regress.offload import refused_by
from tidl_regress.rewrites.pooling import average_rows_first
from tidl_regress.toys.planes import level_planes

TWIN = {"size": 32}
PARAMETERS = {"size": range(2, 65)}


def toy(size=33):
    return parse(f"toy (float[1,16,{size},{size}] x) => (y) {{ [pool] y = GlobalAveragePool(x) }}")


def inputs(rng, size=33):
    return {"x": level_planes(rng, 16, size, size)}


trigger = refused_by("global_pool_plane")
rewrite = average_rows_first
