"""The operators that compute. With windows.py and layout.py, all that any release offloads."""

import math

import numpy as np
from onnx import TensorProto

from tidl_regress.generate import layout, windows  # noqa: F401 - they enter their recipes
from tidl_regress.generate.builder import Builder, Operand, Tensor, require
from tidl_regress.generate.recipe import RECIPES

__all__ = ["RECIPES"]

POSITIVE, UNIT, MODERATE = (0.1, 4), (-1, 1), (-3, 3)


@RECIPES.of("Relu Sigmoid Tanh", 8)
@RECIPES.of("Abs Asinh Atan Cos Erf Floor Neg Sin", 4)
@RECIPES.of("Ceil Dropout Identity IsInf IsNaN Round Shape Sign Size Softplus Softsign", 2)
@RECIPES.of("Log Sqrt", 4, domain=POSITIVE)
@RECIPES.of("Acos Asin Tan", 4, domain=UNIT)
@RECIPES.of("Cosh Exp Sinh", 4, domain=MODERATE)
@RECIPES.of("HardSwish Mish", 6, opsets=[18, 19])
def _plain(g: Builder, x: Tensor, name: str) -> Tensor:
    return g.node(name, x)


@RECIPES.of("Elu LeakyRelu", 8)
@RECIPES.of("Selu", 2)
@RECIPES.of("Celu", 2, opsets=[13, 18, 19])
@RECIPES.of("Swish", 2, opsets=[24])
def _with_alpha(g: Builder, x: Tensor, name: str) -> Tensor:
    return g.node(name, x, alpha=g.dice.pick(None, None, 0.01, 0.1, 0.3, 1.0))


@RECIPES.of("HardSigmoid", 8)
def _hard_sigmoid(g: Builder, x: Tensor, name: str) -> Tensor:
    return g.node(name, x, alpha=g.dice.pick(None, 0.2, 1 / 6, 1 / 6), beta=g.dice.pick(None, 0.5, 0.5, 0.4))


@RECIPES.of("PRelu", 8, (3, 4, 4, 4))
def _prelu(g: Builder, x: Tensor, name: str) -> Tensor:
    shape = g.dice.pick((1,), *[(x.shape[1],) + (1,) * (x.rank - 2)] * 3)
    return g.node(name, x, g.dice.uniform(shape, g.dice.pick(0, -0.3), 0.6))


@RECIPES.of("Clip", 12)
def _clip(g: Builder, x: Tensor, name: str) -> Tensor:
    usual = (0.0, 6.0), (0.0, 6.0), (0.0, 1.0), (0.0, 0.5), (-0.5, 0.5), (-1.0, 1.0), (-4.0, 4.0)
    return g.node(name, x, *g.dice.pick(*usual, *usual, (-0.25, 0.75), (0.0, None), (None, 0.5)))


def _other_operand(g: Builder, x: Tensor, positive: bool = False) -> Operand:
    """A constant or a variable, of the same shape or of one that broadcasts."""
    per_channel = (x.shape[1],) + (1,) * (x.rank - 2)
    some_ones = tuple(g.dice.pick(size, 1) for size in x.shape)
    shape = g.dice.pick(x.shape, x.shape, (), (1,), per_channel, (1, *per_channel), x.shape[-1:], some_ones)
    if len(shape) == x.rank and not g.dice.one_in(3):
        return (
            g.partner(x)
            if shape == x.shape and not positive
            else g.input(shape, (0.5, 2) if positive else None)
        )
    return g.dice.uniform(shape, 0.5, 2) if positive or g.dice.one_in(3) else g.dice.uniform(shape)


@RECIPES.of("Add Mul", 32)
@RECIPES.of("Sub", 20)
@RECIPES.of("Max Min Sum", 8)
@RECIPES.of("Equal Greater Less", 2)
@RECIPES.of("GreaterOrEqual LessOrEqual", 2, opsets=[18, 19])
def _binary(g: Builder, x: Tensor, name: str) -> Tensor:
    operands = [x, x if name in {"Add", "Mul"} and g.dice.one_in(12) else _other_operand(g, x)]
    operands += [g.partner(x)] if name == "Sum" and g.dice.one_in(3) else []
    return g.node(name, *operands[:: g.dice.pick(1, 1, -1)])


@RECIPES.of("Div", 16)
@RECIPES.of("Mod", 2)
def _divide(g: Builder, x: Tensor, name: str) -> Tensor:
    if name == "Div" and g.dice.one_in(6):
        return g.node(name, 1.0, g.within(x, POSITIVE))
    return g.node(name, x, _other_operand(g, x, positive=True), fmod=1 if name == "Mod" else None)


@RECIPES.of("Pow", 8)
def _pow(g: Builder, x: Tensor, name: str) -> Tensor:
    power = g.dice.pick(2.0, 2.0, 3.0, 1.0, 0.5)
    return g.node(name, g.within(x, POSITIVE) if power < 1 else x, power)


@RECIPES.of("And Not Or Where Xor", 2)
def _logic(g: Builder, x: Tensor, name: str) -> Tensor:
    above = g.node("Greater", x, 0.25)
    if name == "Where":
        return g.node(name, above, x, _other_operand(g, x))
    others = [] if name == "Not" else [g.node("Less", g.partner(x), 0.5)]
    return g.node("Cast", g.node(name, above, *others), to=TensorProto.FLOAT)


@RECIPES.of("Cast", 4)
def _cast(g: Builder, x: Tensor, name: str) -> Tensor:
    return g.node(name, x, to=g.dice.pick(TensorProto.FLOAT, TensorProto.FLOAT, TensorProto.INT32))


@RECIPES.of("CastLike", 2, opsets=[18, 19])
def _cast_like(g: Builder, x: Tensor, name: str) -> Tensor:
    return g.node(name, x, 1.0)


@RECIPES.of("NonZero", 2, (2, 3), domain=POSITIVE)
def _non_zero(g: Builder, x: Tensor, name: str) -> Tensor:
    return g.node(name, x, gives=(x.rank, math.prod(x.shape)))


@RECIPES.of("MatMul", 32)
def _mat_mul(g: Builder, x: Tensor, name: str) -> Tensor:
    *outer, rows, inner = x.shape
    width = g.dice.pick(1, 7, 8, 16, 32)
    if g.dice.one_in(8):
        return g.node(name, g.weights(width, rows), x)
    shape = *g.dice.pick([], [], outer, outer, [1] * len(outer)), inner, width
    is_variable = len(shape) == x.rank and g.dice.one_in(2)
    return g.node(name, x, g.input(shape) if is_variable else g.weights(*shape, fan_in=inner))


@RECIPES.of("Gemm", 20, (2,))
def _gemm(g: Builder, x: Tensor, name: str) -> Tensor:
    width, flips, flips_x = g.dice.pick(1, 10, 16, 33), g.dice.pick(None, 0, 1, 1, 1), g.dice.one_in(12)
    inner = x.shape[not flips_x]
    matrix = g.weights(*(width, inner)[:: 1 if flips else -1], fan_in=inner)
    bias = g.dice.pick(None, g.bias(width), g.bias(width), g.bias(1, width))
    alpha, beta = (0.5 if g.dice.one_in(8) else g.dice.maybe(1.0) for _ in range(2))
    return g.node(
        name, x, matrix, bias, alpha=alpha, beta=beta, transA=1 if flips_x else g.dice.maybe(0), transB=flips
    )


@RECIPES.of("Softmax", 20)
def _softmax(g: Builder, x: Tensor, name: str) -> Tensor:
    return g.node(name, x, axis=g.dice.pick(None, -1, x.rank - 1, g.axis(x, 1), g.axis(x, 1)))


@RECIPES.of("ReduceMax ReduceMean ReduceMin ReduceSum", 12)
def _reduce(g: Builder, x: Tensor, name: str) -> Tensor:
    axes = g.dice.pick([g.axis(x, 1)], [g.axis(x, 1)], [x.rank - 2], [-1], [x.rank - 2, x.rank - 1])
    return layout.with_axes(g, name, x, axes, keepdims=g.dice.pick(None, 1, 1, 0 if x.rank > 2 else 1))


@RECIPES.of("ArgMax ArgMin", 8, (3, 4, 4, 4, 4))
def _arg(g: Builder, x: Tensor, name: str) -> Tensor:
    axis = g.dice.pick(x.rank - 3, x.rank - 3, -3, g.axis(x))
    last = g.dice.maybe(0) if g.opset >= 12 else None
    return g.node(name, x, axis=axis or None, keepdims=g.dice.pick(None, 1, 1, 0), select_last_index=last)


@RECIPES.of("TopK", 10)
def _top_k(g: Builder, x: Tensor, name: str) -> Tensor:
    axis, count = g.dice.pick(None, -1, g.axis(x, 1), g.axis(x, 1)), g.dice.pick(1, 2, 3, 5)
    require(count <= x.shape[axis or -1])
    largest = g.dice.pick(None, 1, 1, 0)
    return g.node_with_outputs(2, name, x, [count], axis=axis, largest=largest, sorted=g.dice.maybe(1))[0]


@RECIPES.of("LayerNormalization", 16, opsets=[18, 19])
@RECIPES.of("RMSNormalization", 2, opsets=[23])
def _layer_normalization(g: Builder, x: Tensor, name: str) -> Tensor:
    require(x.shape[-1] > 2)
    axis = g.dice.pick(None, -1, -1, -1, x.rank - 1, x.rank - 1, -2)
    shape = x.shape[axis or -1 :]
    bias = None if name == "RMSNormalization" or g.dice.one_in(6) else g.bias(*shape)
    return g.node(name, x, g.gains(*shape), bias, axis=axis, epsilon=g.dice.pick(None, 1e-6, 1e-5, 1e-2))


@RECIPES.of("SimplifiedLayerNormalization SkipSimplifiedLayerNormalization", 2, (3,), [13])
def _runtimes_own_normalization(g: Builder, x: Tensor, name: str) -> Tensor:
    skip, domain = ([g.partner(x)], "com.microsoft") if name.startswith("Skip") else ([], None)
    return g.node(name, x, *skip, g.gains(x.shape[-1]), epsilon=1e-5, domain=domain, gives=x.shape)


@RECIPES.of("Attention", 2, (4,), [23])
def _attention(g: Builder, x: Tensor, name: str) -> Tensor:
    return g.node(name, x, g.partner(x), g.partner(x), is_causal=g.dice.pick(None, 0, 1))


@RECIPES.of("GRU LSTM RNN", 3, (3,))
def _recurrent(g: Builder, x: Tensor, name: str) -> Tensor:
    hidden, direction = g.dice.pick(4, 8), g.dice.pick(None, "forward", "reverse", "bidirectional")
    ways, rows = 1 + (direction == "bidirectional"), hidden * {"RNN": 1, "GRU": 3, "LSTM": 4}[name]
    matrices = (g.weights(ways, rows, size, fan_in=size) for size in (x.shape[2], hidden))
    return g.node(
        name, x, *matrices, g.dice.maybe(g.bias(ways, 2 * rows)), hidden_size=hidden, direction=direction
    )


@RECIPES.of("DequantizeLinear QuantizeLinear", 2)
def quantised(g: Builder, x: Tensor, name: str = "") -> Tensor:
    kind, zero = g.dice.pick((np.int8, 0), (np.uint8, 128), (np.uint8, 100))
    step, zero_point = max(map(abs, x.span or [4])) / g.dice.pick(128, 100), np.array(zero, kind)
    return g.node("DequantizeLinear", g.node("QuantizeLinear", x, step, zero_point), step, zero_point)
