import math

import onnx_ir as ir
import pytest

from tidl_regress.graphs import floats, parse
from tidl_regress.graphs.bounds import input_bounds


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("t = Neg(x)", (-math.inf, math.inf)),
        ("t = Relu(x)", (0, math.inf)),
        ("a = Tanh(x) t = Relu(a)", (0, 1)),
        ("a = Sigmoid(x) t = Transpose(a)", (0, 1)),
        ("t = Min(two, x)", (-math.inf, 2)),
        ("t = Max(x, two)", (2, math.inf)),
        ("a = Sigmoid(x) t = Clip(a, two)", (2, 2)),
        ("a = Sigmoid(x) t = Mul(a, x)", (-math.inf, math.inf)),
    ],
)
def test_bounds_hold_for_any_input(body, expected):
    model = parse(f"toy (float[4,4] x) => (y) {{ {body} y = Exp(t) }}", two=floats(2).reshape(()))
    assert input_bounds(ir.from_proto(model).graph[-1]) == expected
