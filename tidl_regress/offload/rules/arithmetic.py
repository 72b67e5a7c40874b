"""Elementwise arithmetic and matrix products."""

import onnx_ir as ir

from tidl_regress.graphs.neighbours import only_reader
from tidl_regress.graphs.nodes import Shape, attribute, constant
from tidl_regress.graphs.precision import needs_signed_output
from tidl_regress.graphs.tensors import is_unsigned
from tidl_regress.offload.layer import C, Layer, aligned, busy_axes
from tidl_regress.offload.rule import Rule, Source
from tidl_regress.offload.rules.every_node import at_most_four_axes

_ELEMENTWISE = "Add Sum Sub Mul Div Max Min"
_PRODUCTS = "Gemm MatMul"


def _constant_shape(layer: Layer) -> Shape:
    return layer.input_shape(min(layer.constants)) if layer.constants else ()


def _has_integer_scalar(layer: Layer) -> bool:
    """Only the first constant is looked at. For Sub, any single value counts as a scalar."""
    data = layer.plain_constants.get(min(layer.constants, default=0))
    if data is None or data.dtype == ir.DataType.FLOAT:
        return False
    return data.size == 1 if layer.node.op_type == "Sub" else not data.shape.dims


def _is_broadcast(layer: Layer) -> bool:
    return len(set(layer.variables.values())) > 1


def _constant_varies_off_channels(layer: Layer) -> bool:
    constant = aligned(_constant_shape(layer))
    return busy_axes(constant) > (constant[C] != 1)


def _channels_differ(layer: Layer) -> bool:
    """A constant that varies along C alone has another length than the variable input's C."""
    constant, variable = aligned(_constant_shape(layer)), aligned(next(iter(layer.variables.values()), ()))
    return busy_axes(constant) == 1 and constant[C] not in {1, variable[C]}


def _filter_shape(product: Layer) -> Shape:
    return product.input_shape(1) if len(product.variables) == 2 else _constant_shape(product)


def _escapes_checks(gemm: Layer) -> bool:
    """From 11.2 the importer takes a scalar C for an unknown shape, and checks nothing."""
    return 2 in gemm.constants and not gemm.input_shape(2) and gemm.setup.release.since("11.2")


def _is_not_plain(gemm: Layer) -> bool:
    settings = gemm.attribute("transA", 0), gemm.attribute("alpha", 1), gemm.attribute("beta", 1)
    return settings != (0, 1, 1) and not _escapes_checks(gemm)


def _has_unusable_bias(gemm: Layer) -> bool:
    if len(gemm.constants) < 2 or not gemm.output_shape or _escapes_checks(gemm):
        return False
    columns = gemm.output_shape[-1]
    return gemm.input_shape(max(gemm.constants)) not in {(columns,), (1, columns)}


def _unsigned_inputs(matmul: Layer) -> int | None:
    """How many of two variable inputs are never negative; None if one is a constant."""
    if matmul.constants:
        return None
    return sum(is_unsigned(matmul.node, index) for index in (0, 1))


def _is_clipped_to_unsigned(matmul: Layer) -> bool:
    """A Clip is merged into the MatMul; a Relu stays a layer of its own, unless a Clip takes it in."""
    if relu := only_reader(matmul.node, "Relu"):
        return only_reader(relu, "Clip") is not None
    clip = only_reader(matmul.node, "Clip")
    low = None if clip is None else attribute(clip, "min", constant(clip, 1))
    return low is not None and bool(low == 0)


RULES = (
    Rule(
        f"{_ELEMENTWISE} {_PRODUCTS} Pow",
        "Cannot read initializer tensor : Only float, int32 and int64 tensor is supported",
        lambda n: n.unreadable_constants,
        since="11.2",
        parser=True,
        needs="Constants must be float32, int32 or int64",
    ),
    Rule(
        _ELEMENTWISE,
        "Supported only if data type of constant is float",
        _has_integer_scalar,
        since="11.2",
        parser=True,
        needs="A scalar constant must be float32",
    ),
    Rule(
        _ELEMENTWISE,
        "Only 2 inputs are supported in Add/Mul/Sub/Div layers",
        lambda n: len(n.node.inputs) != 2,
        Source.MEASURED,
        until="11.2",
    ),
    Rule(
        _ELEMENTWISE,
        "Only 2 inputs are supported in Add/Mul/Sub/Div/Max/Min layers",
        lambda n: len(n.node.inputs) != 2,
        since="11.2",
    ),
    Rule(
        "Add Mul",
        "The variable inputs of layer must have 4 dimensions",
        lambda n: any(len(shape) != 4 for shape in n.variables.values()),
        Source.LOG,
        until="9.1",
    ),
    Rule(
        "Add Mul",
        "Only elementwise add operator supported if none of the inputs to add layer is a constant",
        _is_broadcast,
        Source.LOG,
        name="variable_broadcast",
        until="9.2",
        needs="Two variable inputs must have the same shape",
    ),
    Rule(
        "Sub",
        "Both inputs as variable are not supported in Sub",
        lambda n: not n.constants,
        Source.MEASURED,
        name="sub_of_variables",
        since="10.0",
        until="11.2",
    ),
    Rule(
        "Sub",
        "Both inputs as variable are supported in Sub only if firmware version >= 10_01_06_00",
        lambda n: not n.constants and not n.setup.firmware_since("10_01_06_00"),
        since="11.2",
    ),
    Rule(
        "Sub",
        "Constant tensor in Sub layer must be a number or 1D vector, only one dimension can be > 1",
        _constant_varies_off_channels,
        Source.MEASURED,
        since="10.0",
        until="11.2",
    ),
    Rule(
        "Div",
        "Both inputs as variable are not supported in Sub/Div",
        lambda n: not n.constants,
        Source.DOCS,
        since="10.0",
        until="11.0",
    ),
    Rule(
        "Div",
        "Constant tensor in Sub/Div layer must be a number or 1D vector, only one dimension can be > 1",
        _constant_varies_off_channels,
        Source.DOCS,
        since="10.0",
        until="11.0",
    ),
    Rule(
        _ELEMENTWISE,
        "1D vector dimension should match with channel or width dimension",
        _channels_differ,
        since="10.0",
        needs="A constant that varies only by channel must have as many channels as the input",
    ),
    Rule("Pow", "Power tensor must be a constant tensor", lambda n: not n.constants, since="10.1"),
    Rule(
        "Pow",
        "Size of the constant tensor must be 1",
        lambda n: _constant_shape(n) not in {(), (1,)},
        since="10.1",
    ),
    Rule("Gemm", "Only a flat input is supported", lambda n: n.shape[:1] > (1,), Source.DOCS, until="9.1"),
    at_most_four_axes(_PRODUCTS),
    Rule(
        _PRODUCTS,
        "Filter tensor input should have atleast 2 dimensions",
        lambda n: len(_filter_shape(n)) == 1,
    ),
    Rule(
        "Gemm",
        "Gemm layer does not support more than one variable inputs",
        lambda n: len(n.variables) > 1 and not _escapes_checks(n),
        since="11.2",
    ),
    Rule(
        "Gemm",
        "Network Optimization failed",
        lambda n: 0 in n.variables and 1 in n.variables,
        Source.MEASURED,
        since="11.0",
        until="11.2",
        fatal=True,
        needs="A and B must not both be variables",
    ),
    Rule(
        "Gemm",
        "Bias tensor input should be a vector of [1, N] or [N] where N should match output dimension",
        _has_unusable_bias,
        Source.MEASURED,
    ),
    Rule(
        "Gemm",
        "Only supported Gemm params are transA = 0, alpha = 1.0 and beta = 1.0.",
        _is_not_plain,
        lapsed=("11.0", "11.2"),
    ),
    Rule(
        "MatMul",
        "MatMul with signed inputs & unsigned output is not supported",
        lambda n: _is_clipped_to_unsigned(n) and needs_signed_output(n.node, n.setup),
        name="matmul_unsigned_output",
        since="10.0",
        fatal=True,
        needs="With two signed inputs, it must not be followed by a Clip whose minimum is 0",
    ),
    Rule(
        "MatMul",
        "MatMul with signed & unsigned input combination is not supported in TDA4VM "
        "& is only supported in firmware version >= 10_00_07_00",
        lambda n: _unsigned_inputs(n) == 1 and not n.setup.firmware_since("10_00_07_00"),
        name="matmul_mixed_sign",
        since="10.1",
        socs=("am68pa",),
        fatal=True,
    ),
)
