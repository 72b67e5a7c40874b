import numpy as np

from tidl_regress.graphs import ints, producer
from tidl_regress.graphs.merges import merged_pads
from tidl_regress.graphs.tensors import is_unsigned
from tidl_regress.rewrites.fences import fence_inputs
from tidl_regress.toys.patterns import spelt_out

TWIN = {"activation": "Relu"}
PARAMETERS = {"activation": ["Neg", "Relu"], "stride": [1, 2]}


def toy(activation="Neg", stride=1):
    body = f"""
        values = {activation}(x) padded = Pad(values, pads)
        y = MaxPool<kernel_shape=[3,3], strides={[stride] * 2}>(padded)"""
    return spelt_out(body, pads=ints(*[0, 0, 1, 1] * 2))


def inputs(rng, **params):
    return {"x": (rng.uniform(0, 0.2, (1, 4, 8, 8)) + rng.uniform(0, 0.8, (1, 4, 1, 1))).astype(np.float32)}


def trigger(node, config):
    return any(merged_pads(node)) and not is_unsigned(producer(node), 0)


rewrite = fence_inputs
