from tidl_regress.graphs import parse, variable_inputs

TWIN = {"dtype": "float"}
PARAMETERS = {"dtype": ["float", "int32", "int64"], "op": ["Add", "Mul", "Sub", "Max"]}


def toy(dtype="int32", op="Add"):
    return parse(
        f"toy ({dtype}[1,4,8,8] a, {dtype}[1,4,8,8] b) => (y) {{ [integers] y = {op}(a, b) }}", opset=13
    )


def trigger(node, config):
    data = node.inputs[:1] if node.op_type in {"Expand", "Gather", "Pad", "Slice", "Split"} else node.inputs
    if node.op_type == "Cast" and not is_float(node.outputs[0]):
        return False
    return any(value in data and is_wide_integer(value) for value in variable_inputs(node))


def symptom(node, config):
    if node.op_type in {"Div", "Gather", "Pad", "Slice", "Split", "Transpose"}:
        return "runtime-error" if config.bits == 32 else "compile-error"
    return "runtime-error" if config.bits != 32 and node.op_type in {"Abs", "Cast", "Neg", "Sub"} else None


def is_float(value):
    return value.dtype is not None and value.dtype.is_floating_point()


def is_wide_integer(value):
    """TIDL keeps the indices that it finds itself in a form of its own."""
    maker = value.producer()
    is_own = maker is not None and maker.op_type in {"ArgMax", "ArgMin", "Cast", "TopK"}
    return value.dtype is not None and value.dtype.name in {"INT32", "INT64"} and not is_own
