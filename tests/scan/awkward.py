"""Seeded models with awkward attributes, for any rewrite to be tried on.

`varied` needs nothing but a case's toy. An entry in `NODES` adds forms that a toy cannot be bent into.
"""

import copy

import numpy as np
import onnx
from onnx import helper

from tidl_regress.graphs import floats, ints, parse, weights


def some(rng, low, high, count=2):
    return [rng.randint(low, high) for _ in range(count)]


def maybe_alike(rng, low, high, count=2):
    return some(rng, low, high, count) if rng.random() < 0.5 else [rng.randint(low, high)] * count


def flag(rng):
    return rng.randint(0, 1)


def one_of(*choices):
    return lambda rng: rng.choice(choices)


ATTRIBUTES = {
    "alpha": one_of(-0.5, 0.0, 0.3, 2.0),
    "auto_pad": one_of("NOTSET", "VALID", "SAME_UPPER", "SAME_LOWER"),
    "axis": lambda rng: rng.randint(-3, 3),
    "axes": one_of([1], [2], [-1], [2, 3], [-1, -2], [1, 2], [0, 2, 3]),
    "beta": one_of(-0.5, 0.0, 0.3, 2.0),
    "coordinate_transformation_mode": one_of(
        "align_corners", "asymmetric", "half_pixel", "pytorch_half_pixel"
    ),
    "dilations": lambda rng: maybe_alike(rng, 1, 3),
    "epsilon": one_of(1e-9, 0.1),
    "kernel_shape": lambda rng: maybe_alike(rng, 1, 6),
    "mode": one_of("constant", "edge", "reflect", "nearest", "linear", "CRD"),
    "nearest_mode": one_of("ceil", "floor", "round_prefer_ceil"),
    "output_padding": lambda rng: maybe_alike(rng, 0, 1),
    "pads": lambda rng: maybe_alike(rng, 0, 2, 4),
    "perm": lambda rng: rng.sample(range(4), 4),
    "strides": lambda rng: maybe_alike(rng, 1, 3),
    **dict.fromkeys(["allowzero", "ceil_mode", "count_include_pad", "keepdims", "transA", "transB"], flag),
}


def image(rng):
    return [rng.choice([1, 1, 2]), rng.choice([1, 2, 4]), *maybe_alike(rng, 1, 12)]


def broadcast(rng, shape):
    return [rng.choice([1, size]) for size in shape][rng.choice([0, 0, 1]) :]


def conv(rng, op, shape):
    groups, kernel = rng.choice([1, shape[1]]), maybe_alike(rng, 1, 6)
    sides = (2 * groups, shape[1] // groups) if op == "Conv" else (shape[1], 2)
    return f"<group={groups}>(x, w, b)", {"w": weights(*sides, *kernel), "b": weights(2 * groups)}


def pool(rng, op, shape):
    return f"<kernel_shape={maybe_alike(rng, 1, 6)}>(x)", {}


def product(rng, op, shape):
    if op == "Gemm":
        shape[:] = [shape[-1]] * 2
        return "(x, w, b)", {"w": weights(*shape), "b": weights(*broadcast(rng, shape))}
    del shape[: rng.randint(0, 3)]
    return "(x, w)", {"w": weights(*some(rng, 1, 2, rng.randint(0, 3)), shape[-1], 3)}


def pad(rng, op, shape):
    pads = ints(0, flag(rng), *some(rng, -1, 3), 0, 0, *some(rng, 0, 2))
    return "(x, pads, value)", {"pads": pads, "value": np.float32(rng.choice([0, -1.5, 200]))}


def cut(rng, op, shape):
    count = rng.randint(1, 2)
    bounds = [some(rng, -14, 3, count), some(rng, -3, 14, count), rng.sample([1, -2, 3], count)]
    steps = rng.choices([1, 1, 2, 3, -1], k=count)
    return "(x, s, e, a, t)", dict(zip("seat", (ints(*each) for each in (*bounds, steps)), strict=True))


def resize(rng, op, shape):
    return "(x, roi, s)", {"roi": floats(), "s": floats(1, 1, *rng.choices([0.5, 1, 2, 2.1, 4, 8], k=2))}


def elementwise(rng, op, shape):
    return rng.choice(["(x, w)", "(x, w)", "(w, x)"]), {"w": weights(*broadcast(rng, shape))}


NODES = {
    "Pad": pad,
    "Resize": resize,
    "Slice": cut,
    **dict.fromkeys(["Conv", "ConvTranspose"], conv),
    **dict.fromkeys(["AveragePool", "MaxPool"], pool),
    **dict.fromkeys(["Gemm", "MatMul"], product),
    **dict.fromkeys(["Add", "Div", "Max", "Min", "Mul", "PRelu", "Sub"], elementwise),
}


def lone_node(rng, op):
    shape = image(rng)
    rest, constants = NODES[op](rng, op, shape) if op in NODES else ("(x)", {})
    opset = rng.choice([9, 11, 13, 18, 19])
    return parse(f"g (float{shape} x) => (y) {{ y = {op}{rest} }}", opset=opset, **constants)


def varied(rng, model, operators):
    """Other attributes on the nodes of those types, and sometimes another plane, batch or set of outputs."""
    model, opset = copy.deepcopy(model), model.opset_import[0].version
    graph = model.graph
    for node in (node for node in graph.node if node.op_type in operators):
        names = sorted(ATTRIBUTES.keys() & onnx.defs.get_schema(node.op_type, opset).attributes.keys())
        settings = {entry.name: entry for entry in node.attribute}
        for name in rng.sample(names, rng.randint(0, min(3, len(names)))):
            settings[name] = helper.make_attribute(name, ATTRIBUTES[name](rng))
            if rng.random() < 0.1 or (name, node.op_type[:4]) == ("kernel_shape", "Conv"):
                del settings[name]
        if "auto_pad" in settings and settings["auto_pad"].s != b"NOTSET":
            settings.pop("pads", None)
        node.CopyFrom(helper.make_node(node.op_type, node.input, node.output, node.name))
        node.attribute.extend(settings.values())
    dims = graph.input[0].type.tensor_type.shape.dim
    if len(dims) == 4 and flag(rng):
        dims[rng.choice([0, 2, 3])].dim_value += 1
    outputs = [value.name for value in graph.output]
    if rng.random() < 0.2:
        outputs.append(rng.choice(graph.node).output[0])
    del graph.value_info[:], graph.output[:]
    graph.output.extend(onnx.ValueInfoProto(name=name) for name in dict.fromkeys(outputs))
    return onnx.shape_inference.infer_shapes(model, strict_mode=True, data_prop=True)
