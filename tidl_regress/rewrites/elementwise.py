"""Elementwise operators, written with those that more releases take."""

import math
from functools import reduce

import numpy as np
import onnx_ir as ir

from tidl_regress.graphs.affine import source, terms
from tidl_regress.graphs.neighbours import only_reader
from tidl_regress.graphs.nodes import Node, attribute, constant, output_shape, producer, variable_inputs
from tidl_regress.options import Config
from tidl_regress.rewrites.base import CannotRewrite, require, rewrite
from tidl_regress.rewrites.movement import MAX_PAD_VALUE
from tidl_regress.rewrites.replacement import Operand, Replacement

_SELU = {"alpha": 1.67326319217681884765625, "gamma": 1.05070102214813232421875}


@rewrite(exact=True)
def gate_by_hard_sigmoid(node: Node, config: Config) -> None:
    """Write it as `x * HardSigmoid(x)`."""
    new = Replacement(node)
    new.finish(new.op("Mul", new.x, new.op("HardSigmoid", new.x, alpha=1 / 6, beta=0.5)))


@rewrite(exact=True)
def spell_out_gelu(node: Node, config: Config) -> None:
    """Spell GELU out in the form that TIDL fuses."""
    new = Replacement(node)
    if attribute(node, "approximate", "none") == "none":
        new.finish(_gelu(new, new.x))
    else:  # (1 + tanh(u)) / 2 is sigmoid(2u)
        factor, square = 2 * math.sqrt(2 / math.pi), new.op("Mul", new.x, new.x)
        slope = new.op("Add", _times(new, square, 0.044715 * factor), new.floats(factor))
        new.finish(new.op("Mul", new.x, new.op("Sigmoid", new.op("Mul", new.x, slope))))


@rewrite(exact=True)
def reorder_gelu(node: Node, config: Config) -> None:
    """Put the steps of GELU in the order that TIDL fuses."""
    scaled, shifted = producer(node), only_reader(node, "Add")
    if not (scaled and shifted and _is(scaled, math.sqrt(0.5), 0) and _is(shifted, 1, 1)):
        raise CannotRewrite("it is not part of a GELU")
    x, product = variable_inputs(scaled)[0], only_reader(shifted, "Mul")
    if product and _is(product, 0.5, 0):
        shifted, product = product, only_reader(product, "Mul")
        others = [x]
    else:
        others = [half.outputs[0] for half in x.consumers() if _is(half, 0.5, 0)]
    if not product or not any({*product.inputs} == {shifted.outputs[0], other} for other in others):
        raise CannotRewrite("it is not part of a GELU, or its steps are in that order already")
    new = Replacement(product)
    new.finish(_gelu(new, x))


@rewrite(exact=True)
def drop_nan_guard(node: Node, config: Config) -> None:
    """Drop the guard against NaN after a Softmax whose mask cannot blank a whole row."""
    guard = only_reader(node, "Where") if node.op_type == "IsNaN" else node
    test = guard and producer(guard, op_type="IsNaN")
    softmax = test and producer(test, op_type="Softmax")
    if not (guard and softmax and guard.inputs[2] is softmax.outputs[0]):
        raise CannotRewrite("it is no guard against NaN after a Softmax")
    scores = source(softmax)
    while scores and scores.op_type in {"Add", "Mul", "Div"} and len(variable_inputs(scores)) == 1:
        data = np.atleast_1d(
            np.asarray(constant(scores, 1 - scores.inputs.index(variable_inputs(scores)[0])))
        )
        is_mask = scores.op_type == "Add" and data.max(axis=-1).min() > -math.inf and data.max() < math.inf
        require(is_mask or np.isfinite(data).all(), "its mask blanks a whole row")
        scores = source(scores)
    require(scores and scores.op_type == "MatMul", "its mask is not a constant, and may blank a whole row")
    new = Replacement(guard, main=2)
    new.finish(new.reshape(new.x, output_shape(guard)))


@rewrite(exact=True)
def select_by_mask(node: Node, config: Config) -> None:
    """Multiply each side by a constant mask, and add them."""
    new = _around_variable(node)
    mask = np.broadcast_to(new.data(0), output_shape(node))
    sides: list[Operand] = []
    for index, weight in ((1, new.floats(mask)), (2, new.floats(~mask))):
        if (data := constant(node, index)) is None:
            sides.insert(0, new.op("Mul", node.inputs[index], weight))
        else:
            require(np.abs(data).max() <= MAX_PAD_VALUE, "its constant is too large for fixed point")
            sides.append(data * weight)
    new.finish(new.op("Add", *sides))


@rewrite(exact=True)
def invert_constant(node: Node, config: Config) -> None:
    """Add the negated constant, or multiply by its inverse."""
    new = Replacement(node)
    data = new.floats(new.data(1))
    require(node.op_type == "Sub" or data.all(), "it divides by zero")
    op_type, inverse = ("Add", -data) if node.op_type == "Sub" else ("Mul", 1 / data)
    new.finish(new.op(op_type, new.x, new.floats(inverse)))


@rewrite(exact=True)
def divide_by_power(node: Node, config: Config) -> None:
    """Take the inverse with Pow."""
    new = Replacement(node, main=len(node.inputs) - 1)
    require(new.x.const_value is None, "it divides by a constant")
    inverse = new.op("Pow", new.x, new.floats(-1))
    new.finish(new.op("Mul", node.inputs[0], inverse) if node.op_type == "Div" else inverse)


@rewrite(exact=True)
def fill_out_constant(node: Node, config: Config) -> None:
    """Give the constant the shape of the result."""
    new = _around_variable(node)
    require(len(node.inputs) == 2 and len(variable_inputs(node)) == 1, "it has no constant")
    at = 1 - node.inputs.index(new.x)
    full = new.floats(np.broadcast_to(new.data(at), output_shape(node)))
    new.finish(new.again(*((new.x, full) if at else (full, new.x))))


@rewrite(exact=True)
def power_by_products(node: Node, config: Config) -> None:
    """Multiply it by itself."""
    new = Replacement(node)
    exponent = new.data(1)
    require(exponent.size == 1 and exponent.item() in {2, 3, 4}, "its exponent is not 2, 3 or 4")
    new.finish(reduce(lambda a, b: new.op("Mul", a, b), [new.x] * int(exponent.item())))


@rewrite(exact=True)
def two_at_a_time(node: Node, config: Config) -> None:
    """Take its inputs two at a time."""
    new, op_type = _around_variable(node), node.op_type if node.op_type in {"Max", "Min"} else "Add"
    require(len(node.inputs) > 1 + (op_type == node.op_type), "it has too few inputs")
    result = new.x
    for at, value in enumerate(node.inputs):
        if at != node.inputs.index(new.x):
            result = new.op(op_type, result, value)
    new.finish(_times(new, result, 1 / len(node.inputs)) if node.op_type == "Mean" else result)


@rewrite(exact=True)
def extreme_by_relu(node: Node, config: Config) -> None:
    """Write it with the Relu of the difference."""
    new, sign = _around_variable(node), 1 if node.op_type == "Max" else -1
    require(len(node.inputs) == 2, "it does not have two inputs")
    at = 1 - node.inputs.index(new.x)
    data = constant(node, at)
    require(data is None or np.abs(data).max() <= MAX_PAD_VALUE, "its constant is too large to add")
    if data is None:
        other: Operand = node.inputs[at]
        negated: Operand = _times(new, other, -1)
    else:  # A scalar would be a bias, which TIDL clips. One that spans a row stays a tensor.
        other = new.floats(data + np.zeros(output_shape(node)[-1:]))
        negated = -other
    excess = _times(new, new.op("Relu", _times(new, new.op("Add", new.x, negated), sign)), sign)
    new.finish(new.op("Add", excess, other))


@rewrite(exact=True)
def by_definition(node: Node, config: Config) -> None:
    """Write the function with simpler ones."""
    new = Replacement(node)
    x = new.x
    match node.op_type:
        case "Neg":
            result = _times(new, x, -1)
        case "Abs":
            result = new.op("Add", new.op("Relu", x), new.op("Relu", _times(new, x, -1)))
        case "Swish":
            result = new.op("Mul", x, new.op("Sigmoid", _times(new, x, attribute(node, "alpha", 1))))
        case "Selu":
            alpha, gamma = (attribute(node, *entry) for entry in _SELU.items())
            result = _times(new, new.op("Elu", x, alpha=alpha), gamma)
        case "Celu":
            alpha = attribute(node, "alpha", 1)
            require(alpha > 0, "its alpha is not above zero")
            result = _times(new, new.op("Elu", _times(new, x, 1 / alpha), alpha=1.0), alpha)
        case "Softsign":
            result = new.op("Div", x, new.op("Add", new.op("Abs", x), new.floats(1)))
        case "Softplus":  # in a form that cannot overflow
            rest = new.op("Log", new.op("Sigmoid", new.op("Abs", x)))
            result = new.op("Add", new.op("Relu", x), _times(new, rest, -1))
        case other:
            raise CannotRewrite(f"it does not cover {other}")
    new.finish(result)


def _around_variable(node: Node) -> Replacement:
    floats = [value for value in variable_inputs(node) if value.dtype and value.dtype.is_floating_point()]
    require(floats, "it reads no float that varies")
    return Replacement(node, main=node.inputs.index(floats[0]))


def _times(new: Replacement, value: Operand, factor: float) -> ir.Value:
    return value if factor == 1 and isinstance(value, ir.Value) else new.op("Mul", value, new.floats(factor))


def _gelu(new: Replacement, x: ir.Value) -> ir.Value:
    gate = new.op("Add", new.op("Erf", new.op("Div", x, new.floats(math.sqrt(2)))), new.floats(1))
    return _times(new, new.op("Mul", x, gate), 0.5)


def _is(node: Node, scale: float, offset: float) -> bool:
    found = terms(node)
    return found is not None and np.allclose(found[0], scale, 1e-6) and np.allclose(found[1], offset, 1e-6)
