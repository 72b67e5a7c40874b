import math

from tidl_regress.graphs import input_shape, ints, output_shape, parse, weights
from tidl_regress.graphs.precision import (
    MOVERS,
    accumulator_before,
    is_shared,
    needs_signed_output,
    reads_unsigned,
)
from tidl_regress.offload import stays_on_arm

TWIN = {"before": "Relu"}
PARAMETERS = {"op": ["MatMul", "Gemm"], "before": ["Tanh", "Relu"], "count": [1, 4, 16]}


def toy(op="MatMul", before="Tanh", count=4):
    return parse(
        f"""toy (float[16,16] x) => (y) {{
            features = {before}(x)
            logits = {op}(features, w)
            [top] y, indices = TopK(logits, count)
        }}""",
        w=weights(16, 64),
        count=ints(count),
    )


def trigger(node, config):
    kept = math.prod(output_shape(node))
    if node.op_type != "TopK" and (kept > 2 or not output_shape(node)):
        return False
    product, between = accumulator_before(node)
    if product is None or not needs_signed_output(product, config):
        return False
    if any(stays_on_arm(each, config) for each in (product, *between)):
        return False
    if node.op_type == "TopK":
        return 3 * kept <= math.prod(input_shape(node)) or reads_unsigned(node)
    return all(each.op_type in MOVERS for each in between) and not any(map(is_shared, [product, *between]))


def symptom(node, config):
    return "runtime-error" if accumulator_before(node)[0].op_type == "Gemm" else "compile-error"
