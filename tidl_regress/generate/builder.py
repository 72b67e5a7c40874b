"""A graph as it is being drawn, with the shape of every tensor known."""

import math
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

from tidl_regress.compare import Array
from tidl_regress.generate.dice import Dice
from tidl_regress.graphs.cpu import FRAME_COUNT
from tidl_regress.job import Job
from tidl_regress.options import Options, OptionValue

Shape = tuple[int, ...]
Span = tuple[float, float]

MAX_ELEMENTS = 16384
"""In one tensor."""
SPANS: Sequence[Span] = ((-1, 1), (-1, 1), (-1, 1), (0, 1), (-6, 6), (-0.5, 3))


class Unfit(Exception):
    """What was drawn has no meaning on these tensors, or is too large."""


def require(condition: object) -> None:
    if not condition:
        raise Unfit


@dataclass(frozen=True)
class Tensor:
    name: str
    shape: Shape
    type: int = TensorProto.FLOAT
    span: Span | None = None
    """The range of a graph input's values."""

    @property
    def rank(self) -> int:
        return len(self.shape)

    @property
    def declared(self) -> onnx.ValueInfoProto:
        return helper.make_tensor_value_info(self.name, self.type, self.shape)


Operand = Tensor | Array | float | list[int] | None
"""An array is a constant, and so are a float and a list of int64. None leaves an input out."""


@dataclass(frozen=True)
class Generated:
    seed: str
    model: onnx.ModelProto
    inputs: Sequence[Tensor]
    optimiser: bool
    needs: Mapping[str, OptionValue]
    """The compile options that a model of its kind must have."""

    @property
    def operators(self) -> list[str]:
        return [node.op_type for node in self.model.graph.node]

    def options(self, wanted: Options) -> Options:
        return Options({**wanted.tidl, **self.needs}, wanted.flow, self.optimiser)

    def job(self, wanted: Options) -> Job:
        dice = Dice(f"inputs of {self.seed}")
        frames = [
            {each.name: dice.uniform(each.shape, *(each.span or ())) for each in self.inputs}
            for _ in range(FRAME_COUNT)
        ]
        return Job(self.model, frames, self.options(wanted))


@dataclass
class Builder:
    dice: Dice
    opset: int
    nodes: list[onnx.NodeProto] = field(default_factory=list)
    tensors: list[Tensor] = field(default_factory=list)
    constants: list[onnx.TensorProto] = field(default_factory=list)
    also_outputs: list[Tensor] = field(default_factory=list)
    """Besides those that no node reads."""
    needs: dict[str, OptionValue] = field(default_factory=dict)

    def input(self, shape: Sequence[int], span: Span | None = None) -> Tensor:
        require(math.prod(shape) <= MAX_ELEMENTS)
        self.tensors.append(Tensor(f"x{len(self.tensors)}", (*shape,), span=span or self.dice.pick(*SPANS)))
        return self.tensors[-1]

    def node(self, operator: str, *operands: Operand, **attributes: Any) -> Tensor:
        return self.node_with_outputs(1, operator, *operands, **attributes)[0]

    def node_with_outputs(
        self, count: int, operator: str, *operands: Operand, gives: Shape | None = None, **attributes: Any
    ) -> list[Tensor]:
        """`gives` is the shape, for an operator whose shape ONNX cannot infer."""
        inputs = [*map(self._name, operands)]
        while not inputs[-1]:
            inputs.pop()
        names = [f"t{len(self.tensors) + index}" for index in range(count)]
        node = helper.make_node(operator, inputs, names, names[0], **attributes)
        kind = TensorProto.INT64 if operator == "NonZero" else TensorProto.FLOAT
        made = [Tensor(names[0], gives, kind)] if gives else self._inferred(node)
        require(all(min(each.shape, default=1) > 0 for each in made))
        require(all(each.rank <= 6 and math.prod(each.shape) <= MAX_ELEMENTS for each in made))
        self.nodes.append(node)
        self.tensors += made
        return made

    def weights(self, *shape: int, fan_in: int | None = None) -> Array:
        """As training leaves them: most are small, and some rows are larger than others."""
        bell = self.dice.uniform(shape) + self.dice.uniform(shape)
        rows = self.dice.uniform(shape[:1] + (1,) * (len(shape) - 1), self.dice.pick(1, 0.4), 1.2)
        return np.asarray(bell * rows * np.float32(math.sqrt(1.5 / (fan_in or math.prod(shape[1:])))))

    def bias(self, *shape: int) -> Array:
        size = self.dice.pick(0.05, 0.2, 0.2, 1)
        return self.dice.uniform(shape, -size, size)

    def gains(self, *shape: int) -> Array:
        return self.dice.uniform(shape, 0.5, 1.5)

    def within(self, x: Tensor, span: Span | None) -> Tensor:
        """Makes it safe for an operator with a domain. Every domain that is asked for takes a Sigmoid."""
        fits = not span or (x.span and span[0] <= x.span[0] and x.span[1] <= span[1])
        return x if fits else self.node("Sigmoid", x)

    def partner(self, x: Tensor) -> Tensor:
        """Another tensor of its shape: one that is there already, or a new input."""
        alike = [each for each in self.tensors if each != x and (each.shape, each.type) == (x.shape, x.type)]
        return self.dice.pick(*alike) if alike and not self.dice.one_in(4) else self.input(x.shape, x.span)

    def axis(self, x: Tensor, first: int = 0) -> int:
        """Counted from either end."""
        require(first < x.rank)
        axis = self.dice.pick(*range(first, x.rank), x.rank - 1, max(first, x.rank - 3))
        return axis - x.rank if self.opset >= 11 and self.dice.one_in(3) else axis

    @contextmanager
    def if_it_fits(self) -> Iterator[None]:
        """Takes back all that was drawn inside, should some of it be unfit."""
        parts: list[list[Any]] = [self.nodes, self.tensors, self.constants, self.also_outputs]
        lengths = [*map(len, parts)]
        try:
            yield
        except Unfit:
            for part, length in zip(parts, lengths, strict=True):
                del part[length:]

    def finish(self, seed: str, optimiser: bool) -> Generated:
        read = {name for node in self.nodes for name in node.input}
        inputs = [each for each in self.tensors if each.span and each.name in read]
        made = [each for each in self.tensors if not each.span]
        outputs = [each for each in made if each.name not in read or each in self.also_outputs]
        graph = helper.make_graph(
            self.nodes,
            "generated",
            [each.declared for each in inputs],
            [each.declared for each in outputs],
            self.constants,
            value_info=[each.declared for each in made if each not in outputs],
        )
        standard = helper.make_opsetid("", self.opset)
        imports = [
            standard,
            *(helper.make_opsetid(name, 1) for name in {n.domain for n in self.nodes} - {""}),
        ]
        version = max(4, helper.find_min_ir_version_for([standard]))
        model = onnx.ModelProto(ir_version=version, graph=graph, opset_import=imports)
        return Generated(seed, model, inputs, optimiser, self.needs)

    def _name(self, operand: Operand) -> str:
        if operand is None or isinstance(operand, Tensor):
            return operand.name if operand else ""
        if not isinstance(operand, np.ndarray):
            operand = np.array(operand, np.int64 if isinstance(operand, list) else np.float32)
        self.constants.append(numpy_helper.from_array(operand, f"c{len(self.constants)}"))
        return self.constants[-1].name

    def _inferred(self, node: onnx.NodeProto) -> list[Tensor]:
        require(onnx.defs.has(node.op_type, self.opset))
        data = {each.name: each for each in self.constants if each.name in node.input}
        types = {each.name: each.declared.type for each in self.tensors if each.name in node.input}
        types |= {name: helper.make_tensor_type_proto(c.data_type, c.dims) for name, c in data.items()}
        schema = onnx.defs.get_schema(node.op_type, self.opset)
        try:
            found = onnx.shape_inference.infer_node_outputs(
                schema, node, types, data, opset_imports=[helper.make_opsetid("", self.opset)]
            )
        except onnx.shape_inference.InferenceError:
            raise Unfit from None
        tensors = [found[name].tensor_type for name in node.output]
        require(all(each.HasField("shape") for each in tensors))
        return [
            Tensor(name, tuple(dim.dim_value for dim in each.shape.dim), each.elem_type)
            for name, each in zip(node.output, tensors, strict=True)
        ]
