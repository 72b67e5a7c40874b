"""What TIDL's importer merges into a matrix product."""

import math

from tidl_regress.graphs.affine import source
from tidl_regress.graphs.neighbours import only_reader
from tidl_regress.graphs.nodes import (
    Node,
    attribute,
    constant,
    input_shape,
    output_shape,
    producer,
    variable_inputs,
)


def swaps_last_two(node: Node | None) -> bool:
    if node is None or node.op_type != "Transpose" or (rank := len(input_shape(node))) < 2:
        return False
    return tuple(attribute(node, "perm", range(rank)[::-1])) == (*range(rank - 2), rank - 1, rank - 2)


def transposed_product(node: Node) -> Node | None:
    """The MatMul of two variables whose result only this node reads, to swap its last two axes."""
    product = producer(node, op_type="MatMul") if swaps_last_two(node) else None
    return product if product and only_reader(product) and len(variable_inputs(product)) == 2 else None


def takes_in_transpose(product: Node) -> bool:
    """Whether the Transpose that makes its second input becomes a flag of the layer."""
    turned = producer(product, 1) if product.op_type == "MatMul" else None
    if turned is None or not swaps_last_two(turned) or turned.inputs[0] is product.inputs[0]:
        return False
    readers = turned.successors()
    is_only_second = all(each.op_type == "MatMul" and each.inputs[1] is turned.outputs[0] for each in readers)
    return is_only_second and not turned.outputs[0].is_graph_output()


def weighted_sum(product: Node) -> list[Node]:
    """The Mul that broadcasts along channels, and any activation after it, which this MatMul sums up."""
    shape = input_shape(product, 1)
    if shape[-1:] != (1,) or (ones := constant(product, 1)) is None or not (ones == 1).all():
        return []
    nodes = [source(product)]
    if nodes[0] is not None and nodes[0].op_type in {"Relu", "Clip"}:
        nodes.insert(0, source(nodes[0]))
    found = [node for node in nodes if node is not None and only_reader(node)]
    if len(found) < len(nodes) or found[0].op_type != "Mul" or len(variable_inputs(found[0])) != 2:
        return []
    a, b = ((1, 1, 1, *input_shape(found[0], index))[-4:] for index in (0, 1))
    return found if len(a) == len(b) == 4 and 1 in {a[1], b[1]} and (a[0], a[2:]) == (b[0], b[2:]) else []


def macs_of(node: Node) -> int | None:
    """The multiply-accumulates of a convolution or a matrix product. None if its shapes are not known."""
    if node.op_type not in {"Conv", "ConvTranspose", "Gemm", "MatMul"}:
        return 0
    x, w, y = input_shape(node, 0), input_shape(node, 1), output_shape(node)
    if not (x and w):
        return None
    if node.op_type in {"Gemm", "MatMul"}:
        return math.prod(y) * x[0 if attribute(node, "transA") else -1]
    return math.prod(y if node.op_type == "Conv" else x) * math.prod(w[1:])
