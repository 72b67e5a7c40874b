"""What is checked before an operator's own rules: the user's lists, shapes, the type and the firmware."""

from tidl_regress.graphs.nodes import label, producer
from tidl_regress.offload.layer import MAX_RANK, Layer, shape_of
from tidl_regress.offload.operators import OPERATORS, UNCHECKED_SINCE
from tidl_regress.offload.rule import Rule, Source, within

_DENIED = "Node {name} added to unsupported nodes as specified in deny list"
_OLD_FIRMWARE = "{op} is not supported with the current c7x_firmware_version"


def _is_harmless_scalar(layer: Layer, index: int) -> bool:
    """Only the allowlist of ONNX Runtime takes a scalar for a missing shape."""
    value = layer.node.inputs[index]
    is_scalar = value is not None and value.shape is not None and not value.shape.dims
    return is_scalar and layer.setup.checks_after_optimising


def lacks_shape(layer: Layer) -> bool:
    """Whether a variable input or an output has no shape, or a symbolic or zero size."""
    node = layer.node
    if node.op_type == "DequantizeLinear" and not layer.variables:
        return False
    needed = [
        shape
        for index, shape in layer.variables.items()
        if (node.op_type != "Resize" or index in {0, 2}) and not _is_harmless_scalar(layer, index)
    ]
    outputs = [value for value in node.outputs if value.name]
    needed += map(shape_of, outputs)
    if any(0 in shape for shape in needed):
        return True
    # A scalar looks like a missing shape, except to a node that makes one inside the graph.
    return not all(needed) and not any(
        value.shape is not None and not value.shape.dims and not value.is_graph_output() for value in outputs
    )


def _is_left_off_allow_list(layer: Layer) -> bool:
    allowed = layer.setup.lists["allow_list:layer_name"]
    return bool(allowed) and label(layer.node) not in allowed


def _is_unknown_type(layer: Layer) -> bool:
    op_type, release = layer.node.op_type, layer.setup.release
    if op_type in UNCHECKED_SINCE and within(release, UNCHECKED_SINCE[op_type], "10.0"):
        return False
    if op_type == "Identity" and release.since("11.2"):
        return False  # Its own rules leave only the Identity of a constant.
    return op_type not in OPERATORS or not release.since(OPERATORS[op_type].since)


RULES = (
    Rule(
        "",
        "Node {op} added to unsupported nodes "
        "since it is not part of allow list specified in runtime options",
        _is_left_off_allow_list,
        since="9.0",
        needs="If `allow_list:layer_name` is set, it must name the node",
    ),
    Rule(
        "",
        _DENIED,
        lambda n: n.node.op_type in n.setup.lists["deny_list"],
        needs="`deny_list` must not name its type",
    ),
    Rule(
        "",
        _DENIED,
        lambda n: (
            n.node.op_type in n.setup.lists["deny_list:layer_type"]
            or label(n.node) in n.setup.lists["deny_list:layer_name"]
        ),
        since="8.5",
        needs="`deny_list:layer_type` and `deny_list:layer_name` must not name it",
    ),
    Rule(
        "",
        "Number of input dims {rank}  !=  4 .. not supported by TIDL",
        lambda n: n.rank > 4,
        Source.LOG,
        name="rank_over_4",
        until="9.1",
        needs="Inputs must have at most 4 axes",
    ),
    Rule(
        "",
        "number of input dims({rank}) is not supported by TIDL, maximum dimension allowed is 6",
        lambda n: n.rank > MAX_RANK,
        Source.MEASURED,
        since="9.1",
        needs="Inputs must have at most 6 axes",
    ),
    Rule(
        "",
        "op type {op}, Unknown input dimension, not supported by TIDL",
        lacks_shape,
        Source.MEASURED,
        name="unknown_shape",
        since="10.0",
        needs="The model must hold a fixed shape for each input and output",
    ),
    Rule(
        "Identity",
        "Identity layer with a input node is not supported, only Identity layer at graph input is supported",
        lambda n: producer(n.node) is not None,
        since="11.2",
        parser=True,
    ),
    Rule(
        "Identity", "Not supported as an individual operator", lambda n: True, Source.MEASURED, since="10.0"
    ),
    Rule(
        "Dropout",
        "Not supported as an individual operator",
        lambda n: True,
        Source.MEASURED,
        since="11.0",
        until="11.2",
    ),
    Rule(
        "",
        "Layer type not supported by TIDL",
        _is_unknown_type,
        Source.MEASURED,
        name="operator_type",
        needs="The release must offload the operator",
    ),
    Rule(
        "Asin Asinh HardSwish InstanceNormalization Log Mish",
        _OLD_FIRMWARE,
        lambda n: not n.setup.firmware_since("10_00_04_00"),
        since="10.1",
        parser=True,
        needs="The firmware must be 10_00_04_00 or later",
    ),
    Rule(
        "Acos Atan Cos Cosh Neg Sinh Tan",
        _OLD_FIRMWARE,
        lambda n: not n.setup.firmware_since("10_01_06_00"),
        since="11_00_06_00",
        parser=True,
        needs="The firmware must be 10_01_06_00 or later",
    ),
)


def at_most_four_axes(operators: str, until: str | None = None) -> Rule:
    """Many operators have this rule, each at its own place in the order."""
    return Rule(
        operators,
        "Maximum number of input dimension supported is 4, found {trimmed_rank} input dimensions",
        lambda n: n.trimmed_rank > 4,
        since="10.0",
        until=until,
        needs="The input must have at most 4 axes, not counting leading axes of size 1",
    )


def hides_third_axis(layer: Layer) -> bool:
    """From 11.2 the importer looks for it only in `kernel_shape`, which a Conv may leave out."""
    is_unstated = layer.node.op_type == "Conv" and not layer.attribute("kernel_shape")
    return is_unstated and layer.setup.release.since("11.2")


def has_a_plane(operators: str, lapsed: tuple[str, str] | None = None) -> tuple[Rule, Rule]:
    """The window of a convolution or pooling has two axes. Later rules rely on that."""
    return (
        Rule(
            operators,
            "kernel_shape is missing height axis.",
            lambda n: len(n.window.kernel) < 2,
            name="window_1d",
            parser=True,
            needs="The window must have two axes, and not one",
        ),
        Rule(
            operators,
            "kernel_shape is only supported along width and height axis.",
            lambda n: any(side != 1 for side in n.window.kernel[2:]) and not hides_third_axis(n),
            name="window_3d",
            lapsed=lapsed,
            parser=True,
            needs="The window must not span a third axis",
        ),
    )
