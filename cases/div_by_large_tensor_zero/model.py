from tidl_regress.graphs import comes_from, parse, variable_inputs
from tidl_regress.graphs.ordinary import is_whole_model, may_leave
from tidl_regress.graphs.precision import is_asymmetric, small_constant

TWIN = {}
TWIN_OPTIONS = {"advanced_options:quantization_scale_type": 4}
PARAMETERS = {"level": [1.0, 4.0, 10.0, 30.0]}

SAFE = 3
"""The reciprocal of a divisor up to this one has ten steps or more."""


def toy(level=30.0):
    return parse("toy (float[1,8,8,8] a, float[1,8,8,8] b) => (y) { [divide] y = Div(a, b) }")


def inputs(rng, level=30.0):
    return {"b": rng.uniform(level / 2, level, (1, 8, 8, 8)).astype("float32")}


def trigger(node, config):
    if config.bits != 8 or is_asymmetric(config):
        return False
    second = small_constant(node, 1)
    if node.op_type == "Pow":
        return second is not None and second.min() < 0 and may_be_large(node, 0)
    return divides_by_tensor(node) and may_be_large(node, 1)


def may_be_large(node, index):
    return is_whole_model(node) or may_leave(node, -SAFE, SAFE, index)


def divides_by_tensor(node):
    # The Div of a spelt-out normalisation becomes part of another layer.
    is_norm = comes_from(node, "Sqrt", "Add", "ReduceMean", index=1)
    return node.inputs[1] in variable_inputs(node) and not is_norm
