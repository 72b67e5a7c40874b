"""Rewrites that spell a node in a way that TIDL's parsers read rightly."""

import numpy as np
import onnx
import onnx_ir as ir

from tidl_regress.graphs.nodes import (
    Node,
    attribute,
    input_shape,
    input_value,
    opset_of,
    output_shape,
    window,
)
from tidl_regress.options import Config
from tidl_regress.rewrites.base import require, rewrite
from tidl_regress.rewrites.replacement import Replacement


@rewrite(exact=True)
def state_defaults(node: Node, config: Config) -> None:
    """State the attributes that are left to ONNX's defaults."""
    require(node.domain == "" and onnx.defs.has(node.op_type, opset_of(node)), "its defaults are not known")
    formal = onnx.defs.get_schema(node.op_type, opset_of(node)).attributes.values()
    defaults = [
        ir.serde.deserialize_attribute(each.default_value) for each in formal if each.default_value.name
    ]
    if node.op_type in {"Conv", "ConvTranspose"} and (kernel := input_shape(node, 1)[2:]):
        defaults.append(ir.AttrInt64s("kernel_shape", kernel))
        if attribute(node, "auto_pad", "NOTSET") == "NOTSET" and not attribute(node, "output_shape"):
            defaults.append(ir.AttrInt64s("pads", [0, 0] * len(kernel)))
    missing = [default for default in defaults if default.name not in node.attributes]
    require(missing, "it states them all")
    require(attribute(node, "epsilon") != 0, "it states an epsilon of 0")
    node.attributes.update({default.name: default for default in missing})


@rewrite(exact=True)
def as_global_pool(node: Node, config: Config) -> None:
    """Write it as GlobalAveragePool."""
    new, pool = Replacement(node), window(node)
    is_dense = not any(pool.pads) and set(pool.dilations) == {1}
    require(is_dense and pool.kernel == input_shape(node)[2:], "its kernel is not the whole plane")
    new.finish(new.op("GlobalAveragePool", new.x))


@rewrite(exact=True)
def clip_as_min_max(node: Node, config: Config) -> None:
    """Write it with Max and Min."""
    new = Replacement(node)
    bounds = {"Max": input_value(node, 1), "Min": input_value(node, 2)}
    require(any(bounds.values()), "it has no bound among its inputs")
    clipped = new.x
    for op_type, bound in bounds.items():
        clipped = clipped if bound is None else new.op(op_type, clipped, bound)
    new.finish(clipped)


@rewrite(exact=True)
def pow_as_exp(node: Node, config: Config) -> None:
    """Write `c ** x` as `Exp(x * log(c))`."""
    require(output_shape(node), "its shapes are not known")
    new, exponent = Replacement(node, main=1), input_value(node, 1)
    base = new.data(0)
    require(exponent and exponent.dtype == node.outputs[0].dtype, "its inputs differ in type")
    require(np.all(base > 0), "its base is not positive")
    new.finish(new.op("Exp", new.op("Mul", exponent, new.floats(np.log(base)))))


@rewrite(exact=True)
def float_exponent(node: Node, config: Config) -> None:
    """Store the exponent as a float."""
    new = Replacement(node)
    new.finish(new.again(new.x, new.floats(new.data(1))))


@rewrite(exact=True)
def indices_from_front(node: Node, config: Config) -> None:
    """Count the indices from the front of the axis."""
    new = Replacement(node)
    indices, size = new.data(1), input_shape(node)[attribute(node, "axis", 0)]
    new.finish(new.again(new.x, np.asarray(np.where(indices < 0, indices + size, indices))))


@rewrite(exact=True)
def square_by_mul(node: Node, config: Config) -> None:
    """Write the square as a Mul."""
    new = Replacement(node)
    require(np.all(new.data(1) == 2), "it is not a square")
    new.finish(new.op("Mul", new.x, new.x))


@rewrite(exact=True)
def identity_after(node: Node, config: Config) -> None:
    """Put an Identity after the node, so that TIDL does not take it for a part of a pattern."""
    require(not config.options.optimiser, "ONNX Runtime's optimiser would remove an Identity")
    new = Replacement(node)
    new.finish(new.op("Identity", new.again()))
