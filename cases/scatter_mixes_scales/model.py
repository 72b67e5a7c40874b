import numpy as np

from tidl_regress.graphs import ints, parse

TWIN = {"source": "fresh"}
PARAMETERS = {"gain": [0.3, 1.0, 3.0]}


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


def trigger(node, config):
    data, updates = node.inputs[0], node.inputs[-1]
    is_shared_scale = data.is_graph_input() and updates.is_graph_input()
    return config.bits != 32 and data.const_value is None and not is_shared_scale
