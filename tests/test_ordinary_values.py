import math

import onnx_ir as ir
import pytest

from tidl_regress.graphs import floats, parse, weights
from tidl_regress.graphs.cpu import run_on_cpu, seeded_inputs
from tidl_regress.graphs.ordinary import may_leave, ordinary_range, ordinary_values
from tidl_regress.graphs.view import view


def reading(body, shape="1,16,8,8"):
    constants = {"w": 3 * weights(16, 16, 1, 3), "m": weights(8, 8), "two": floats(2), "b": weights(16)}
    return parse(f"toy (float[{shape}] x) => (y) {{ {body} y = Neg(t) }}", opset=17, **constants)


def last_node(model):
    return ir.from_proto(model).graph[-1]


@pytest.mark.parametrize(
    "body",
    [
        "t = Add(x, two)",
        "t = Conv(x, w, b)",
        "t = MatMul(x, m)",
        "t = GlobalAveragePool(x)",
        "a = Relu(x) t = GlobalAveragePool(a)",
        "a = Conv(x, w) r = Relu(a) t = Conv(r, w)",
        "a = Mul(x, x) t = ReduceMean<axes=[1]>(a)",
        "a = Conv(x, w) s = Sigmoid(a) t = Mul(a, s)",
        "t = Softmax(x)",
    ],
)
def test_the_estimate_is_within_a_factor_of_two(body):
    model = reading(body)
    real = run_on_cpu(model, seeded_inputs(model, count=1), ["t"])[0]["t"]
    assert 1 / 2 < abs(ordinary_values(last_node(model))).max() / abs(real).max() < 2


def test_a_square_is_never_negative():
    assert ordinary_values(last_node(reading("t = Mul(x, x)"))).min() >= 0


@pytest.mark.parametrize(
    "model",
    [
        reading("t0 = Abs(x) " + " ".join(f"t{n + 1} = Neg(t{n})" for n in range(10)) + " t = Neg(t10)"),
        reading(" ".join(f"t{n} = Neg(x)" for n in range(20)) + " t = Neg(x)"),
        reading("t = Tan(x)"),
        reading("t = Log(x)"),
        reading("t = Neg(x)", shape="N,16,8,8"),
    ],
    ids=["deep", "network", "no rule", "not finite", "no shape"],
)
def test_without_an_estimate_any_value_is_expected(model):
    assert ordinary_range(last_node(model)) == (-math.inf, math.inf)
    assert may_leave(last_node(model), -1e9, 1e9)


def test_without_an_estimate_a_bound_still_holds():
    assert not may_leave(last_node(reading("a = Tan(x) t = Sigmoid(a)")), 0, 1)


def test_the_inputs_of_a_run_take_the_place_of_the_assumed_range():
    model = reading("t = Add(x, two)")
    pixels = [{"x": 100 * frame["x"]} for frame in seeded_inputs(model)]
    assert not may_leave(view(model).graph[-1], -10, 10)
    assert may_leave(view(model, pixels).graph[-1], -10, 10)
