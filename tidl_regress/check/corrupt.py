"""Plants a fault in a model, to show that a comparison would notice one."""

import numpy as np
import onnx


def with_wrong_channel(model: onnx.ModelProto, node_name: str) -> onnx.ModelProto | None:
    """A copy in which the first channel of a node's output is negated.

    None if that output is not a float tensor of known rank, such as a shape.
    """
    corrupted = onnx.ModelProto()
    corrupted.CopyFrom(model)
    graph = corrupted.graph
    index, node = next((index, node) for index, node in enumerate(graph.node) if node.name == node_name)
    name = node.output[0]
    tensor = next(
        (value.type.tensor_type for value in (*graph.output, *graph.value_info) if value.name == name), None
    )
    if tensor is None or tensor.elem_type != onnx.TensorProto.FLOAT or not tensor.shape.dim:
        return None
    shape = [dim.dim_value or 1 for dim in tensor.shape.dim]
    axis = max(len(shape) - 3, 0) if len(shape) > 2 else len(shape) - 1
    signs = np.ones([shape[axis]] + [1] * (len(shape) - axis - 1), np.float32)
    signs[0] = -1
    node.output[0] = f"{name}.healthy"
    graph.initializer.append(onnx.numpy_helper.from_array(signs, f"{name}.signs"))
    graph.node.insert(index + 1, onnx.helper.make_node("Mul", [node.output[0], f"{name}.signs"], [name]))
    return corrupted
