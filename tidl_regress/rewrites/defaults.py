"""From IR 4 on, an initializer that is also an input is only a default, which the caller may replace."""

import copy
from collections.abc import Iterator
from contextlib import contextmanager

import onnx
import onnx_ir as ir

from tidl_regress.graphs.shapes import real_inputs, sizes_of, with_shapes


class Defaults:
    """TIDL and the triggers take them for constants. A rewrite must not, nor the shapes that they set."""

    def __init__(self, model: onnx.ModelProto, viewed: ir.Model) -> None:
        is_default = viewed.graph.initializers if model.ir_version >= 4 else ()
        self.inputs = [value for value in viewed.graph.inputs if value.name in is_default]
        names = _shaped_by_defaults(model) if self.inputs else ()
        self._shaped = [v for node in viewed.graph.all_nodes() for v in node.outputs if v.name in names]

    @contextmanager
    def hidden(self) -> Iterator[None]:
        data = [(value, value.const_value) for value in self.inputs]
        shapes = [(value, value.shape) for value in self._shaped]
        for value, _ in data:
            value.const_value = None
        for value, _ in shapes:
            value.shape = None
        try:
            yield
        finally:
            for value, tensor in data:
                value.const_value = tensor
            for value, shape in shapes:
                value.shape = shape


def _shaped_by_defaults(model: onnx.ModelProto) -> set[str]:
    bare = copy.deepcopy(model)
    bare.graph.ClearField("value_info")
    for output in bare.graph.output:
        if output.type.HasField("tensor_type"):
            output.type.tensor_type.ClearField("shape")
    with_them = _sized(bare)
    defaults = {value.name for value in model.graph.input} - {value.name for value in real_inputs(model)}
    for at in reversed(range(len(bare.graph.initializer))):
        if bare.graph.initializer[at].name in defaults:
            del bare.graph.initializer[at]
    return with_them - _sized(bare)


def _sized(model: onnx.ModelProto) -> set[str]:
    graph = with_shapes(copy.deepcopy(model), {}).graph
    return {value.name for value in (*graph.value_info, *graph.output) if sizes_of(value) is not None}
