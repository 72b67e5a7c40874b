import numpy as np

from tidl_regress.graphs import input_shape, parse
from tidl_regress.outcome import Flow

TWIN = {"by_row": True}
PARAMETERS = {"by_row": [False, True], "height": [2, 6]}


def toy(by_row=False, height=6):
    places = [[[plane, row] for row in range(height)] if by_row else [plane] for plane in (1, 3)]
    return parse(
        f"""toy (float[4,{height},8] x, float[2,{height},8] updates) => (y) {{
            [scatter] y = ScatterND(x, indices, updates)
        }}""",
        indices=np.array(places, np.int64),
    )


def trigger(node, config):
    shape, depth = input_shape(node), input_shape(node, 1)[-1:]
    if config.options.flow is not Flow.TIDLRT or (len(shape) == 4 and shape[0] == 1):
        return False
    return bool(depth) and depth[0] < len(shape) - 1
