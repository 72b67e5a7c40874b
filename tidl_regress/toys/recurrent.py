"""A recurrent layer over the columns of a feature map, as in text recognition."""

from typing import Any

import onnx
from numpy.typing import NDArray

from tidl_regress.graphs.build import ints, parse, weights

_GATES = {"RNN": 1, "GRU": 3, "LSTM": 4}


def over_columns(op: str = "LSTM", steps: int = 8) -> onnx.ModelProto:
    """With `MatMul` for the operator, each step is projected on its own and nothing recurs."""
    constants: dict[str, NDArray[Any]]
    if op == "MatMul":
        layer, constants = "MatMul(sequence, w)", {"w": weights(8, 8)}
    else:
        layer, rows = f"{op}<hidden_size=8>(sequence, w, r)", 8 * _GATES[op]
        constants = {"w": weights(rows, 8)[None], "r": weights(rows, 8, seed=1)[None] / 2}
    return parse(
        f"""toy (float[1,4,1,{steps}] x) => (y) {{
            features = Conv<kernel_shape=[1,1]>(x, kernel)
            columns = Reshape(features, shape)
            sequence = Transpose<perm=[2,0,1]>(columns)
            [layer] y = {layer}
        }}""",
        opset=11,
        kernel=weights(8, 4, 1, 1),
        shape=ints(1, 8, steps),
        **constants,
    )
