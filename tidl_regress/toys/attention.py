"""The self-attention block of Ultralytics' detectors, in the two layouts that it is exported in."""

from typing import Any

import onnx
from numpy.typing import NDArray

from tidl_regress.graphs.build import floats, ints, parse, weights

HEADS, KEY, HEAD, SIDE = 2, 32, 64, 10
CHANNELS, TOKENS = HEADS * HEAD, SIDE * SIDE

# One convolution, split by head. Tokens lie along the width.
_ULTRALYTICS = f"""
    qkv = Conv<kernel_shape=[1,1]>(x, w)
    heads = Reshape(qkv, by_head)
    q, k, v = Split<axis=2, split=[{KEY},{KEY},{HEAD}]>(heads)
    queries = Transpose<perm=[0,1,3,2]>(q)
    scores = MatMul(queries, k)
    scaled = Mul(scores, scale)
    shares = Softmax<axis=3>(scaled)
    shares_t = Transpose<perm=[0,1,3,2]>(shares)
    mixed = MatMul(v, shares_t)"""

# A convolution each for q, k and v. Tokens lie along the height.
_DEIT = """
    q_map = Conv<kernel_shape=[1,1]>(x, wq)
    k_map = Conv<kernel_shape=[1,1]>(x, wk)
    v_map = Conv<kernel_shape=[1,1]>(x, wv)
    q = Reshape(q_map, by_head)
    k = Reshape(k_map, by_head)
    v = Reshape(v_map, by_head)
    queries = Transpose<perm=[0,1,3,2]>(q)
    values = Transpose<perm=[0,1,3,2]>(v)
    scores = MatMul(queries, k)
    scaled = Mul(scores, scale)
    shares = Softmax<axis=3>(scaled)
    by_token = MatMul(shares, values)
    mixed = Transpose<perm=[0,1,3,2]>(by_token)"""


def attention_block(layout: str = "ultralytics") -> onnx.ModelProto:
    """`ultralytics` and `deit` compute the same values. `none` keeps only the convolutions around them."""
    qkv = weights(HEADS * (2 * KEY + HEAD), CHANNELS, 1, 1)
    by_head = qkv.reshape(HEADS, -1, CHANNELS, 1, 1)
    parts = {"wq": by_head[:, :KEY], "wk": by_head[:, KEY : 2 * KEY], "wv": by_head[:, 2 * KEY :]}
    separate = {name: part.reshape(-1, CHANNELS, 1, 1) for name, part in parts.items()}
    constants: dict[str, NDArray[Any]]
    if layout == "none":
        body, constants = "attended = Conv<kernel_shape=[1,1]>(x, wv)", {"wv": separate["wv"]}
    else:
        body = {"ultralytics": _ULTRALYTICS, "deit": _DEIT}[layout] + "\nattended = Reshape(mixed, plane)"
        constants = {
            **({"w": qkv} if layout == "ultralytics" else separate),
            "by_head": ints(1, HEADS, -1, TOKENS),
            "plane": ints(1, CHANNELS, SIDE, SIDE),
            "scale": floats(KEY**-0.5),
        }
    return parse(
        f"""toy (float[1,{CHANNELS},{SIDE},{SIDE}] x) => (y) {{
            {body}
            y = Conv<kernel_shape=[1,1]>(attended, projection)
        }}""",
        opset=11,
        projection=weights(8, CHANNELS, 1, 1),
        **constants,
    )
