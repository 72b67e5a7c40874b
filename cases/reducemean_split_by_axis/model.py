import math

from tidl_regress.graphs import gives_model_output, input_shape, output_shape, weights
from tidl_regress.graphs.affine import is_affine
from tidl_regress.graphs.extents import operand
from tidl_regress.graphs.placeholder import misled_reader
from tidl_regress.offload import on_arm
from tidl_regress.rewrites.fences import fence_output
from tidl_regress.toys.patterns import spelt_out

TWIN = {"reader": "Tanh"}
PARAMETERS = {"reader": ["ReduceMean", "Conv", "Tanh"], "axis": [1, 2, 3], "op": ["ReduceMean", "ReduceSum"]}
READERS = {
    "ReduceMean": "ReduceMean<axes=[3], keepdims=1>(reduced)",
    "Conv": "Conv<pads=[1,1,1,1]>(reduced, w)",
    "Tanh": "Tanh(reduced)",
}


def toy(reader="ReduceMean", axis=2, op="ReduceMean"):
    body = f"reduced = {op}<axes=[{axis}], keepdims=1>(x) y = {READERS[reader]}"
    return spelt_out(body, w=weights(4, 1 if axis == 1 else 4, 3, 3))


def trigger(node, config):
    return len(operand(node, "axes", 1)) == 1 and spoilt_reader(node, config) is not None


def spoilt_reader(node, config):
    # A reader is spared if it stays on Arm while the reduction does not.
    is_on_arm = on_arm(config)
    return misled_reader(node, lambda reader: is_on_arm(reader) and not is_on_arm(node))


def symptom(node, config):
    reader = spoilt_reader(node, config)
    if is_affine(reader) and gives_model_output(reader) and reader.successors():
        return "compile-error"  # without its constant it is removed, and its readers lose their input
    shrinks = math.prod(output_shape(reader)) < math.prod(input_shape(reader))
    return "wrong-shape" if reader.op_type in {"ReduceMean", "ReduceSum"} and shrinks else None


rewrite = fence_output
