"""Fixes a model's input shapes, and infers the rest."""

import re
from collections.abc import Mapping, Sequence
from functools import lru_cache

import onnx

from tidl_regress.errors import UserError, gist, nearest
from tidl_regress.graphs.wiring import all_graphs

Shapes = Mapping[str, Sequence[int]]


def parse_shape(typed: str) -> tuple[str, tuple[int, ...]]:
    """`x=1,3,224,224` as a name and its sizes. `x=1x3x224x224` and `x=[1, 3, 224, 224]` are the same."""
    name, _, sizes = typed.rpartition("=")
    parts = re.split(r"\s*[,xX]\s*|\s+", sizes.strip(" \t\r\n[](),"))
    if not name.strip() or not all(re.fullmatch(r"0*[1-9][0-9]{0,11}", part) for part in parts):
        raise UserError(f"A shape is an input's name and sizes above 0, as in x=1,3,224,224, not {typed!r}.")
    return name.strip(), tuple(map(int, parts))


def real_inputs(model: onnx.ModelProto) -> list[onnx.ValueInfoProto]:
    """Up to IR 3, the weights are listed as inputs too."""
    constants = {initializer.name for initializer in model.graph.initializer}
    return [value for value in model.graph.input if value.name not in constants]


def sizes_of(value: onnx.ValueInfoProto) -> tuple[int, ...] | None:
    """None unless every size is known."""
    return _read_type(value.type.SerializeToString())[0]


def _has_negative_size(value: onnx.ValueInfoProto) -> bool:
    return _read_type(value.type.SerializeToString())[1]


@lru_cache(maxsize=1024)
def _read_type(serialised: bytes) -> tuple[tuple[int, ...] | None, bool]:
    """A model has many tensors of few types, and protobuf's fields are slow to read."""
    tensor = onnx.TypeProto.FromString(serialised).tensor_type
    sizes = tuple(dim.dim_value for dim in tensor.shape.dim)
    is_known = tensor.HasField("shape") and all(dim.HasField("dim_value") for dim in tensor.shape.dim)
    return sizes if is_known else None, min(sizes, default=0) < 0


def unfixed_inputs(model: onnx.ModelProto) -> str | None:
    """A sentence on the inputs whose shapes are dynamic, if there are any."""
    dynamic = [value for value in real_inputs(model) if sizes_of(value) is None]
    flags = " ".join(f"--shape {value.name}={_spelt(value)}" for value in dynamic)
    return f"TIDL needs fixed input shapes. Give each ? a size: {flags}" if dynamic else None


def with_shapes(model: onnx.ModelProto, shapes: Shapes) -> onnx.ModelProto:
    """The model with those inputs fixed, and every shape that follows. The argument is spent."""
    for graph in all_graphs(model.graph):
        for value in filter(_has_negative_size, (*graph.input, *graph.output, *graph.value_info)):
            for dim in value.type.tensor_type.shape.dim:
                if dim.dim_value < 0:  # Paddle's way to say dynamic
                    dim.ClearField("dim_value")
    was_dynamic = _fix_inputs(model, shapes)
    if was_dynamic:
        _forget_shapes(model.graph)
    cause = "the shapes given do not fit it" if was_dynamic else "it is not a valid model"
    try:
        model = onnx.shape_inference.infer_shapes(model, strict_mode=was_dynamic, data_prop=True)
    except (onnx.shape_inference.InferenceError, onnx.checker.ValidationError, ValueError) as error:
        raise UserError(f"{cause}: {gist(error)}") from None
    for value in (*model.graph.value_info, *model.graph.output):
        # A window that is larger than its input; ONNX Runtime can abort on that.
        if _has_negative_size(value):
            raise UserError(f"{cause}: the tensor {value.name!r} would have the shape {_spelt(value)}")
    return model


def reopened(model: onnx.ModelProto, resized: Sequence[Mapping[int, int]]) -> Shapes:
    """Shapes for `with_shapes`, from sizes by axis for each input. Axes that change are made dynamic."""
    shapes = {}
    for value, sizes in zip(real_inputs(model), resized, strict=False):
        dims = value.type.tensor_type.shape.dim
        shape = [dim.dim_value for dim in dims]
        # A size of 1 may be given for an axis that the input lacks, and so never undoes another.
        for axis, size in sorted(sizes.items(), key=lambda each: each[1]):
            if -len(dims) <= axis < len(dims):
                shape[axis] = size
            elif size != 1:
                raise UserError(f"its input {value.name!r} has no axis for the size {size}")
        for dim, size in zip(dims, shape, strict=True):
            if dim.dim_value != size:
                dim.ClearField("dim_value")
        if min(shape, default=0) > 0:
            shapes[value.name] = shape
    return shapes


def _fix_inputs(model: onnx.ModelProto, shapes: Shapes) -> bool:
    """Whether that changed anything. A named size that is given for one input holds for the others."""
    inputs = {value.name: value for value in real_inputs(model)}
    changed, named = False, {}
    for name, sizes in shapes.items():
        if name not in inputs:
            raise UserError(f"it has no input {name!r}. {nearest(name, inputs)}")
        changed |= sizes_of(inputs[name]) is None
        tensor = inputs[name].type.tensor_type
        dims = tensor.shape.dim
        if not tensor.HasField("shape"):
            dims.extend(onnx.TensorShapeProto.Dimension() for _ in sizes)
        if len(dims) != len(sizes) or any(
            size < 1 or dim.dim_value not in {0, size} for dim, size in zip(dims, sizes, strict=True)
        ):
            raise UserError(f"its input {name!r} has the shape {_spelt(inputs[name])}, not {list(sizes)}")
        for dim, size in zip(dims, sizes, strict=True):
            named[dim.dim_param] = size
            dim.dim_value = size
    for value in inputs.values():
        for dim in value.type.tensor_type.shape.dim:
            if dim.dim_param not in {"", "?"} and dim.dim_param in named:
                dim.dim_value = named[dim.dim_param]
    return changed


def _forget_shapes(graph: onnx.GraphProto) -> None:
    """Exporters leave the sizes of their sample input behind. Only a custom operator's cannot be inferred."""
    kept = {name for node in graph.node if node.domain not in {"", "ai.onnx"} for name in node.output}
    kept |= {value.name for value in graph.input}
    for value in (*graph.value_info, *graph.output):
        if value.name not in kept:
            for dim in value.type.tensor_type.shape.dim:
                dim.Clear()


def _spelt(value: onnx.ValueInfoProto) -> str:
    return ",".join(str(dim.dim_value or "?") for dim in value.type.tensor_type.shape.dim) or "?"
