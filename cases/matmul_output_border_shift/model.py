import math

from tidl_regress.graphs import (
    attribute,
    constant_layout,
    consumers,
    input_shape,
    only_reader,
    output_shape,
    parse,
    weights,
    window,
)
from tidl_regress.graphs.affine import after_affine_run
from tidl_regress.graphs.extents import operand
from tidl_regress.graphs.merges import folded_forward, is_patch_embedding
from tidl_regress.graphs.precision import is_asymmetric
from tidl_regress.offload import stays_on_arm
from tidl_regress.rewrites.fences import copy_output

TWIN = {"kernel": 1}
PARAMETERS = {"kernel": [1, 3, 5]}


def toy(kernel=3):
    return parse(
        f"""toy (float[1,4,8,8] a, float[1,4,8,8] b) => (y) {{
            product = MatMul(a, b) y = Conv<pads={[kernel // 2] * 4}>(product, w)
        }}""",
        w=weights(4, 4, kernel, kernel),
    )


def needs_border(reader):
    if reader.op_type not in {"Conv", "ConvTranspose", "MaxPool", "AveragePool"}:
        return reader.op_type == "Resize"
    old = window(reader)
    if len(old.kernel) != 2 or is_patch_embedding(reader):
        return False
    is_widened = reader.op_type == "Conv" and old.kernel == old.strides == (2, 2)
    is_sliding = max(old.kernel) > 2 and (old.strides[1] == 1 or "Pool" in reader.op_type)
    sizes = zip(input_shape(reader)[2:], old.kernel, old.strides, strict=False)
    overhangs = attribute(reader, "ceil_mode") and any((size - side) % step for size, side, step in sizes)
    return max(old.kernel) > 1 and bool(any(old.pads) or is_sliding or is_widened or overhangs)


def ends_in_product(node, config):
    """Whether it becomes a MatMul with no Reshape after it."""
    shape = output_shape(node)
    if len(shape) != 4:
        return False
    if node.op_type == "LayerNormalization":
        return shape[1] == 1 and is_asymmetric(config)
    if node.op_type == "MatMul":
        is_one_matrix = constant_layout(node, 1) and math.prod(input_shape(node, 1)[:-2]) == 1
        return shape[1] == 1 or not is_one_matrix
    axes = [axis % 4 for axis in operand(node, "axes", 1)]
    return axes == [2] or (axes == [3] and shape[1] == 1)


def trigger(node, config):
    if not ends_in_product(node, config):
        return False
    folded = folded_forward(after_affine_run(node)[0], config)
    readers = [folded[1]] if folded else consumers(only_reader(node, "Clip") or node)
    return any(needs_border(reader) and not stays_on_arm(reader, config) for reader in readers)


rewrite = copy_output
