from tidl_regress.graphs import parse, window
from tidl_regress.offload import refused_by
from tidl_regress.rewrites.pooling import chain_max_pools

TWIN = {"kernel": 3}
PARAMETERS = {"kernel": range(3, 14, 2)}


def toy(kernel=5, row=False):
    if row:
        geometry = f"kernel_shape=[1,{kernel}], strides=[1,{kernel}]"
    else:
        geometry = f"kernel_shape=[{kernel},{kernel}], strides=[1,1], pads={[kernel // 2] * 4}"
    return parse(f"toy (float[1,8,8,8] x) => (y) {{ [pool] y = MaxPool<{geometry}>(x) }}")


def inputs(rng, **params):
    x = rng.uniform(-1, 1, (1, 8, 8, 8)).astype("float32")
    # Cubed, so that a wide window's maximum still varies. The last bit of `x**3` depends on the CPU.
    return {"x": x * x * x}


trigger = refused_by("pool_kernel", where=lambda node: any(side > 3 for side in window(node).kernel))
rewrite = chain_max_pools
