"""Takes a toy apart into what its code needs. Every name is new, so no text of the file becomes code."""

import builtins
import keyword
import re
from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import onnx
from onnx.defs import OpSchema

from tidl_regress.errors import UserError
from tidl_regress.graphs.shapes import real_inputs, sizes_of
from tidl_regress.graphs.view import opset
from tidl_regress.scaffold.constants import Constant, constant_of, is_small, numbers_of

LONG_NAME = 40
"""A longer name's length may be the cause, and is kept."""

_TAKEN = {*keyword.kwlist, *vars(builtins), "floats", "ints", "np", "opset", "parse", "rename", "weights"}
_PLAIN_TEXT = re.compile(rb"[\w ,.>-]{0,60}")


@dataclass(frozen=True)
class RecipeTensor:
    name: str
    type: str
    sizes: tuple[int, ...] | None
    """None for an output that shape inference works out."""


@dataclass(frozen=True)
class Verbatim:
    """An attribute's value as ONNX text."""

    text: str


@dataclass(frozen=True)
class RecipeNode:
    operator: str
    attributes: dict[str, Any]
    """Exactly those that the file spells out."""
    inputs: tuple[str, ...]
    outputs: tuple[str, ...]


@dataclass
class ToyRecipe:
    opset: int
    inputs: list[RecipeTensor] = field(default_factory=list)
    outputs: list[RecipeTensor] = field(default_factory=list)
    steps: list[RecipeNode] = field(default_factory=list)
    constants: dict[str, Constant] = field(default_factory=dict)
    lengths: dict[str, int] = field(default_factory=dict)
    """Of the names that were long."""
    names: dict[str, str] = field(default_factory=dict, compare=False)
    """What the built toy calls each node and tensor of the file."""


def fresh_name(wanted: str, taken: Collection[str], owner: str = "") -> str:
    """A name that is free in Python and in ONNX text. `owner` goes before one that Python has a use for."""
    stem = f"{owner}_{wanted}".lower() if owner and wanted.lower() in _TAKEN else wanted.lower()
    numbered = (f"{stem}{count if count > 1 else ''}" for count in range(1, len(taken) + 2))
    return next(name for name in numbered if name not in taken)


def recipe_of(model: onnx.ModelProto) -> ToyRecipe:
    recipe, graph = ToyRecipe(opset(model)), model.graph
    if graph.sparse_initializer:
        raise UserError("it has sparse weights, which cannot be written as ONNX text")
    data = {tensor.name: onnx.numpy_helper.to_array(tensor) for tensor in graph.initializer}
    names: dict[str, str] = {}

    def named(old: str, wanted: str, owner: str = "") -> str:
        if old and old not in names:
            names[old] = fresh_name(wanted, {*names.values()}, owner)
            if old in data:
                recipe.constants[names[old]] = constant_of(data[old], seed=len(recipe.constants))
        return names.get(old, "")

    recipe.inputs = [_tensor(named(value.name, "x"), value) for value in real_inputs(model)]
    inferable = _inferable_outputs(model)
    for value in graph.output:
        name = named(value.name, "y")
        recipe.outputs.append(
            RecipeTensor(name, "", None) if value.name in inferable else _tensor(name, value)
        )
    nodes: dict[str, str] = {}
    for node in graph.node:
        schema = _schema(node, recipe.opset)
        if node.op_type == "Constant" and (value_in := node.attribute[0]).HasField("t"):
            held = onnx.numpy_helper.to_array(value_in.t)
            if not is_small(held) and node.output[0] not in names:
                data[node.output[0]] = held
                continue
        roles = [formal.name for formal in schema.inputs]
        inputs = [named(old, _role(roles, index), schema.name) for index, old in enumerate(node.input)]
        outputs = [named(old, schema.name) for old in node.output]
        attributes = {entry.name: _value(entry, schema) for entry in node.attribute}
        recipe.steps.append(RecipeNode(schema.name, attributes, tuple(inputs), tuple(outputs)))
        nodes[node.name] = outputs[0]
    for old, new in (*nodes.items(), *names.items()):
        if new and len(old) > LONG_NAME:
            recipe.lengths[new] = max(len(old), recipe.lengths.get(new, 0))
    recipe.names = {old: new.ljust(recipe.lengths.get(new, 0), "_") for old, new in (names | nodes).items()}
    return recipe


def _role(roles: list[str], index: int) -> str:
    """What the standard calls an input. The last one may repeat."""
    return roles[min(index, len(roles) - 1)]


def _schema(node: onnx.NodeProto, version: int) -> OpSchema:
    if node.domain not in {"", "ai.onnx"} or not onnx.defs.has(node.op_type, version):
        raise UserError(f"{node.op_type!r} is not a standard operator, and a toy has only those")
    return onnx.defs.get_schema(node.op_type, version)


def _tensor(name: str, value: onnx.ValueInfoProto) -> RecipeTensor:
    sizes = sizes_of(value)
    return RecipeTensor(name, _type_name(value.type.tensor_type.elem_type), sizes)


def _type_name(element_type: int) -> str:
    return str(onnx.TensorProto.DataType.Name(element_type)).lower()


def _inferable_outputs(model: onnx.ModelProto) -> set[str]:
    """Their shapes need not be written, so they follow when the toy is edited."""
    bare = onnx.ModelProto()
    bare.CopyFrom(model)
    del bare.graph.value_info[:]
    for value in bare.graph.output:
        value.ClearField("type")
    inferred = onnx.shape_inference.infer_shapes(bare, data_prop=True)
    return {value.name for value in inferred.graph.output if sizes_of(value) is not None}


def _value(entry: onnx.AttributeProto, schema: OpSchema) -> Any:
    what = f"the attribute {entry.name!r} of {schema.name}"
    if entry.name not in schema.attributes:
        raise UserError(f"{what} is not in the standard")
    value = onnx.helper.get_attribute_value(entry)
    if isinstance(value, onnx.TensorProto) and is_small(data := onnx.numpy_helper.to_array(value)):
        numbers = ", ".join(str(+number) for number in numbers_of(data))  # + turns True into 1
        return Verbatim(f"{_type_name(value.data_type)}{list(data.shape) or ''} {{{numbers}}}")
    if isinstance(value, list):
        return tuple(_scalar(each, what) for each in value)
    return _scalar(value, what)


def _scalar(value: object, what: str) -> int | float | str:
    if isinstance(value, int):
        return value
    if isinstance(value, float):
        return float(str(np.float32(value)))
    if isinstance(value, bytes) and _PLAIN_TEXT.fullmatch(value):
        return value.decode()
    raise UserError(f"{what} is neither numbers nor a plain word, so write this toy by hand")
