import numpy as np

from tidl_regress.graphs import constant_layout, ints, parse
from tidl_regress.graphs.precision import KEEPS_SCALE, upstream

TWIN = {"source": "fresh"}
PARAMETERS = {"gain": [0.3, 1.0, 3.0]}
PASS_SCALE_ON = KEEPS_SCALE | {"Pad", "Relu"}


def toy(source="scaled", gain=3.0):
    scale = "scaled = Mul(fresh, gain)" if source == "scaled" else ""
    return parse(
        f"""toy (float[1,4,8,8] x, float[1,4,8,2] fresh) => (y) {{
            {scale}
            [scatter] y = ScatterElements<axis=3>(x, indices, {source})
        }}""",
        indices=np.tile(ints(1, 5), (1, 4, 8, 1)),
        **({"gain": np.array(gain, "float32")} if scale else {}),
    )


def has_plain_scale(node, index):
    """Whether the scale of an input is a power of 2, as that of a model's input is."""
    maker = next((each for each in upstream(node, index) if each.op_type not in PASS_SCALE_ON), None)
    return constant_layout(node, index) is None and (maker is None or maker.op_type in {"Softmax", "Tanh"})


def trigger(node, config):
    is_spared = has_plain_scale(node, 0) and has_plain_scale(node, 2)
    return config.bits == 8 and constant_layout(node, 0) is None and not is_spared
