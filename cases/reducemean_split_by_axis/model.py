import math

from tidl_regress.graphs import gives_model_output, input_shape, output_shape, weights
from tidl_regress.graphs.affine import is_affine
from tidl_regress.graphs.extents import operand
from tidl_regress.graphs.placeholder import is_reshaped_norm, misled_reader
from tidl_regress.graphs.precision import SUMS
from tidl_regress.offload import apart_from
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
    return misled_reader(node, apart_from(node, config))


def symptom(node, config):
    reader = spoilt_reader(node, config)
    if is_affine(reader) and gives_model_output(reader) and reader.successors():
        return "compile-error"  # without its constant it is removed, and its readers lose their input
    if reader.op_type in SUMS:  # along another axis, it hands on the length that is gone
        shrinks = math.prod(output_shape(reader)) < math.prod(input_shape(reader))
        return "wrong-shape" if shrinks or axes_from_end(reader) != axes_from_end(node) else None
    return "wrong-shape" if is_reshaped_norm(reader) else None


def axes_from_end(reduction):
    return [axis - len(input_shape(reduction)) * (axis >= 0) for axis in operand(reduction, "axes", 1)]


rewrite = fence_output
