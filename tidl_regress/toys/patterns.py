"""Spelt-out forms of the layers that TIDL's importer fuses, as ONNX text from `x` to `y`."""

import numpy as np
import onnx

from tidl_regress.compare import Array
from tidl_regress.graphs.build import parse

SILU = "gate = Sigmoid(x) y = Mul(x, gate)"
GELU = """
    scaled = Div(x, root_two) curve = Erf(scaled) shifted = Add(curve, one)
    product = Mul(x, shifted) y = Mul(product, half)"""
LAYER_NORM = """
    mean = ReduceMean<axes=[-1]>(x) centred = Sub(x, mean) squared = Pow(centred, two)
    variance = ReduceMean<axes=[-1]>(squared) safe = Add(variance, epsilon) spread = Sqrt(safe)
    y = Div(centred, spread)"""
LOGIT = """
    share = Clip(x, zero, one) rest = Sub(one, share) above = Clip(share, epsilon) below = Clip(rest, epsilon)
    odds = Div(above, below) y = Log(odds)"""

_NUMBERS = {"zero": 0, "half": 0.5, "one": 1, "root_two": 2**0.5, "two": 2, "epsilon": 1e-5}


def spelt_out(body: str, outputs: str = "y", image: str = "x", **constants: float | Array) -> onnx.ModelProto:
    """A toy of one small image. It has the named numbers that its body reads, unless they are given."""
    text = f"toy (float[1,4,8,8] {image}) => ({outputs}) {{ {body} }}"
    read = {name for node in onnx.parser.parse_graph(text).node for name in node.input}
    given = {
        name: data if isinstance(data, np.ndarray) else np.array(data, np.float32)
        for name, data in {**_NUMBERS, **constants}.items()
        if name in read
    }
    return parse(text, opset=11, **given)
