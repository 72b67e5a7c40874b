import numpy as np

from tidl_regress.graphs import input_shape, parse

TWIN = {"rank": 4}
PARAMETERS = {"rank": [3, 4, 5, 6]}


def toy(rank=5):
    lead = rank - 3
    return parse(
        f"""toy (float{[1] * lead + [4, 8, 8]} x, float[2,8] updates) => (y) {{
            [scatter] y = ScatterND(x, indices, updates)
        }}""",
        indices=np.array([[0] * lead + place for place in ([1, 2], [3, 5])], "int64"),
    )


def trigger(node, config):
    rank = len(input_shape(node))
    return rank > 4 and input_shape(node, 1)[-1:] == (rank - 1,)
