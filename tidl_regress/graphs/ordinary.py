"""An estimate of the values in a tensor, for a model whose inputs are spread evenly over their `fed_range`.

A small table stands for the tensor, with a row for a channel. Elementwise nodes work on it as on the tensor.
A sum of many values is taken to be normal. Nothing is estimated far from an input or a normalisation.
"""

import math
from collections.abc import Callable
from functools import cache
from statistics import NormalDist

import numpy as np
import onnx_ir as ir

from tidl_regress.compare import Array
from tidl_regress.graphs.bounds import input_bounds
from tidl_regress.graphs.nodes import (
    Node,
    attribute,
    input_shape,
    input_value,
    opset_of,
    output_shape,
    window,
)
from tidl_regress.graphs.precision import (
    MOVERS,
    clip_bounds,
    gain_and_offset,
    sampled_constant,
    small_constant,
)
from tidl_regress.graphs.view import fed_range

_TABLE = _ROWS, _COLUMNS = 16, 64
_MOST_NODES = 10
"""Without a bound, each question could walk the model. The estimate also drifts with each layer."""
_LARGEST_BLOCK = 20
_MARGIN = 1.25
"""For the error of the estimate."""


def ordinary_values(node: Node, index: int = 0) -> Array | None:
    """A table of values like those of an input. None if they cannot be estimated."""
    value = input_value(node, index)
    if value is None or not _is_in_reach(value, set()):
        return None
    with np.errstate(all="ignore"):
        table = _Estimate().of(value)
    return table if np.isfinite(table).all() else None


def is_in_network(node: Node) -> bool:
    """Whether the model is more than a block. Real images gave its first layers up to twice the estimate."""
    return node.graph is None or len(node.graph) > _LARGEST_BLOCK


def is_whole_model(node: Node) -> bool:
    """A lone node was cut out of a network, so its inputs may hold anything."""
    return node.graph is not None and len(node.graph) == 1


def ordinary_range(node: Node, index: int = 0) -> tuple[float, float]:
    """The least and the most to expect of an input, with a margin; or else all that it can be."""
    least, most = input_bounds(node, index)
    if is_in_network(node) or (table := ordinary_values(node, index)) is None:
        return least, most
    middle = table.mean()
    low, high = (float(middle + _MARGIN * (end - middle)) for end in (table.min(), table.max()))
    return max(low, least), min(high, most)


def may_leave(node: Node, low: float, high: float, index: int = 0) -> bool:
    """Whether ordinary values of an input may lie outside those bounds."""
    least, most = ordinary_range(node, index)
    return least < low or most > high


def _is_in_reach(value: ir.Value, seen: set[Node]) -> bool:
    """Asked first, so that no weight is read for a tensor deep in a network."""
    if value.const_value is not None:
        return value.const_value.size > 0
    if (maker := value.producer()) is None:
        return value.dtype == ir.DataType.FLOAT
    if maker in seen:
        return True
    seen.add(maker)
    if len(seen) > _MOST_NODES or maker.op_type not in _RULES or not _has_values(maker):
        return False
    return all(_is_in_reach(each, seen) for each in _data_inputs(maker))


def _has_values(node: Node) -> bool:
    return min(output_shape(node), default=0) > 0


def _data_inputs(node: Node) -> list[ir.Value]:
    count = _DATA_INPUTS.get(node.op_type, 1)
    return [value for value in node.inputs[:count] if value is not None]


class _Estimate:
    """A tensor that two nodes read has one table, so that `x * x` is never negative."""

    def __init__(self) -> None:
        self._tables: dict[ir.Value, Array] = {}

    def of(self, value: ir.Value) -> Array:
        if value not in self._tables:
            self._tables[value] = self._make(value)
        return self._tables[value]

    def _make(self, value: ir.Value) -> Array:
        if value.const_value is not None:
            reader, index = next(iter(value.uses()))
            return np.broadcast_to(_by_row(sampled_constant(reader, index)), _TABLE)
        if (maker := value.producer()) is None:
            low, high = fed_range(value)
            return (low + high) / 2 + (high - low) / 2 * _even(len(self._tables))
        tables = [self.of(each) for each in _data_inputs(maker)]
        noise = _normal(min(math.prod(output_shape(maker)), _ROWS * _COLUMNS), len(self._tables))
        return np.broadcast_to(_RULES[maker.op_type](maker, noise, *tables), _TABLE)


@cache
def _even(seed: int) -> Array:
    rng = np.random.RandomState(seed)
    return np.array([rng.permutation(np.linspace(-1, 1, _COLUMNS)) for _ in range(_ROWS)])


@cache
def _normal(count: int, seed: int) -> Array:
    """It reaches as far as that many normal values do. Each row has a mean of 0."""
    halves = max(count, 4) // 2
    sizes = [NormalDist().inv_cdf(0.5 + (rank + 0.5) / halves / 2) for rank in range(halves)]
    rng = np.random.RandomState(seed)
    half = rng.permutation(np.resize(sizes, _ROWS * _COLUMNS // 2)).reshape(_ROWS, -1)
    return np.array([rng.permutation(row) for row in np.hstack([half, -half])])


def _by_row(data: Array | None) -> Array:
    """A constant, as one value for each row. Its least and its most are among them."""
    if data is None:
        return np.full((_ROWS, 1), math.nan)
    ranks = np.linspace(0, data.size - 1, _ROWS).round().astype(int)
    return np.sort(data, None)[ranks, None].astype(float)


def _bias(node: Node) -> Array | float:
    return 0.0 if input_value(node, 2) is None else _by_row(small_constant(node, 2))


def _product(node: Node, noise: Array, x: Array, weights: Array) -> Array:
    shape = input_shape(node, 1)
    if node.op_type == "Conv":
        terms = float(math.prod(shape[1:]))
    elif node.op_type == "ConvTranspose":
        shared = window(node).group * math.prod(window(node).strides)
        terms = math.prod(shape[:1] + shape[2:]) / shared
    else:
        terms = math.prod(input_shape(node)[:1] if attribute(node, "transA") else input_shape(node)[-1:])
    if (data := sampled_constant(node, 1)) is not None:
        weights = data
    level, gain = x.mean(1), math.sqrt(terms) * weights.std()
    # What is steady in the input's channels gives each output channel an offset of its own.
    steady = gain * math.sqrt(np.mean(level**2)) * noise[:, :1] + terms * weights.mean() * level.mean()
    spread = math.sqrt(terms * np.mean(np.square(weights, dtype=float)) * x.var(1).mean())
    return np.asarray(attribute(node, "alpha", 1) * (steady + spread * noise) + _bias(node))


def _mean(node: Node, noise: Array, x: Array) -> Array:
    if node.op_type == "AveragePool":
        count = float(math.prod(window(node).kernel))
    else:
        count = math.prod(input_shape(node)) / math.prod(output_shape(node))
    mean = x.mean(1, keepdims=True) + x.std(1, keepdims=True) * noise / math.sqrt(max(count, 1))
    return np.asarray(mean.clip(x.min(), x.max()) * (count if node.op_type == "ReduceSum" else 1))


def _batch_norm(node: Node, noise: Array, x: Array) -> Array:
    gain, offset = gain_and_offset(node) or (None, None)
    return np.asarray(x * _by_row(gain) + np.roll(_by_row(offset), _ROWS // 2))


def _norm(node: Node, noise: Array) -> Array:
    return np.asarray(noise * _by_row(small_constant(node, 1)) + _bias(node))


def _softmax(node: Node, noise: Array, x: Array) -> Array:
    powers = np.exp(x - x.max())
    shape, is_flattened = output_shape(node), opset_of(node) < 13
    axis = attribute(node, "axis", 1 if is_flattened else -1)
    length = math.prod(shape[axis:]) if is_flattened else shape[axis]
    return np.asarray(powers / (powers + (length - 1) * powers.mean()))


def _concat(node: Node, noise: Array, *parts: Array) -> Array:
    return np.array([parts[row % len(parts)][row] for row in range(_ROWS)])


def _largest(node: Node, noise: Array, x: Array) -> Array:
    return np.asarray(np.max([np.roll(x, shift, 1) for shift in range(4)], 0))


def _clip(node: Node, noise: Array, x: Array) -> Array:
    return x.clip(*clip_bounds(node) or (math.nan, math.nan))


def _hard_sigmoid(node: Node, noise: Array, x: Array) -> Array:
    return np.asarray(attribute(node, "alpha", 0.2) * x + attribute(node, "beta", 0.5)).clip(0, 1)


def _leaky(node: Node, noise: Array, x: Array, slope: Array | None = None) -> Array:
    return np.where(x < 0, x * (attribute(node, "alpha", 0.01) if slope is None else slope), x)


def _sigmoid(x: Array) -> Array:
    return np.asarray(1 / (1 + np.exp(-x)))


def _of_values(function: Callable[..., Array]) -> Callable[..., Array]:
    return lambda node, noise, *tables: function(*tables)


_NORMS = {"InstanceNormalization", "LayerNormalization"}
_PRODUCTS = {"Conv", "ConvTranspose", "Gemm", "MatMul"}
_OF_SEVERAL: dict[str, Callable[..., Array]] = {
    "Add": np.add,
    "Div": np.divide,
    "Max": lambda *tables: np.max(tables, 0),
    "Min": lambda *tables: np.min(tables, 0),
    "Mul": np.multiply,
    "Pow": np.power,
    "Sub": np.subtract,
    "Sum": lambda *tables: np.sum(tables, 0),
}
_OF_ONE: dict[str, Callable[..., Array]] = {
    **dict.fromkeys(MOVERS | {"DepthToSpace", "Expand", "Pad", "Resize", "SpaceToDepth"}, np.asarray),
    **{name: getattr(np, name.lower()) for name in ["Abs", "Cos", "Exp", "Log", "Sin", "Sqrt", "Tanh"]},
    "Elu": lambda x: x.clip(min=0) + np.expm1(x.clip(max=0)),
    "Erf": lambda x: np.tanh(1.2 * x),
    "Gelu": lambda x: x * _sigmoid(1.7 * x),
    "HardSwish": lambda x: x * (x / 6 + 0.5).clip(0, 1),
    "Neg": np.negative,
    "Relu": lambda x: x.clip(min=0),
    "Sigmoid": _sigmoid,
}
_DATA_INPUTS = {
    **dict.fromkeys(_NORMS, 0),
    **dict.fromkeys(_PRODUCTS, 2),
    **dict.fromkeys([*_OF_SEVERAL, "Concat", "PRelu"], None),
}
"""How many of a node's inputs need a table, if not just the first."""
_RULES: dict[str, Callable[..., Array]] = {
    **{name: _of_values(function) for name, function in (_OF_ONE | _OF_SEVERAL).items()},
    **dict.fromkeys(_PRODUCTS, _product),
    **dict.fromkeys(_NORMS, _norm),
    **dict.fromkeys(["AveragePool", "GlobalAveragePool", "ReduceMean", "ReduceSum"], _mean),
    **dict.fromkeys(["LeakyRelu", "PRelu"], _leaky),
    **dict.fromkeys(["GlobalMaxPool", "MaxPool", "ReduceMax"], _largest),
    "BatchNormalization": _batch_norm,
    "Clip": _clip,
    "Concat": _concat,
    "HardSigmoid": _hard_sigmoid,
    "ReduceMin": lambda node, noise, x: -_largest(node, noise, -x),
    "Softmax": _softmax,
}
