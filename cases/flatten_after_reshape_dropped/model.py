from tidl_regress.graphs import consumers, input_shape, ints, output_shape, producer, weights
from tidl_regress.graphs.neighbours import has_other_readers
from tidl_regress.graphs.precision import SUMS
from tidl_regress.graphs.tensors import is_map
from tidl_regress.offload import apart_from
from tidl_regress.rewrites.fences import as_reshape
from tidl_regress.toys.patterns import spelt_out

TWIN = {"op": "Reshape(rows, flat)"}
PARAMETERS = {"op": ["Flatten<axis=1>(rows)", "Reshape(rows, flat)"]}


def toy(op="Flatten<axis=1>(rows)"):
    body = f"rows = Reshape(x, square) row = {op} y = Gemm<transB=1>(row, w, b)"
    return spelt_out(body, square=ints(1, 16, 16), flat=ints(1, 256), w=weights(8, 256), b=weights(8) / 10)


def trigger(node, config):
    before, after, readers = input_shape(node), output_shape(node), {each.op_type for each in consumers(node)}
    maker = producer(node)
    if maker is None or maker.op_type not in {"Reshape", *SUMS} or apart_from(node, config)(maker):
        return False
    if has_other_readers(node) or not before or readers == {"Reshape"}:
        return False
    # A vector is laid flat anyway for these readers, and an output's axes of size 1 do not count.
    is_laid_flat = not is_map(before) and not is_map(after) and readers <= {"Gemm", "MatMul", "Softmax"}
    return (1, *before)[-2:] != after and not is_laid_flat


rewrite = as_reshape
