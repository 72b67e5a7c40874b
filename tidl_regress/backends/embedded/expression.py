"""Arithmetic on the tensors of a graph that is being written, in operators that every opset has."""

from dataclasses import dataclass

import onnx
from onnx.helper import make_node


class Writer:
    """Appends nodes. They share their constants, as each slows a session."""

    def __init__(self, graph: onnx.GraphProto, opset: int) -> None:
        self._graph, self.opset = graph, opset
        self._constants: dict[float, str] = {}

    def node(self, op_type: str, *inputs: "Term | float", **attributes: float) -> "Term":
        names = [each.name if isinstance(each, Term) else self._constant(each) for each in inputs]
        output = f"fixed:{len(self._graph.node)}"
        self._graph.node.append(make_node(op_type, names, [output], **attributes))  # type: ignore[arg-type]
        return Term(self, output)

    def name_the_last(self, name: str) -> None:
        self._graph.node[-1].output[0] = name

    def _constant(self, number: float) -> str:
        if number not in self._constants:
            name = self._constants[number] = f"fixed:number{len(self._constants)}"
            self._graph.initializer.add(name=name, data_type=onnx.TensorProto.FLOAT, float_data=[number])
        return self._constants[number]


@dataclass(frozen=True)
class Term:
    writer: Writer
    name: str

    def then(self, op_type: str) -> "Term":
        return self.writer.node(op_type, self)

    def clipped(self, low: float, high: float) -> "Term":
        if self.writer.opset < 11:
            return self.writer.node("Clip", self, min=float(low), max=float(high))
        return self.writer.node("Clip", self, low, high)

    def __add__(self, other: "Term | float") -> "Term":
        return self.writer.node("Add", self, other)

    def __sub__(self, other: "Term | float") -> "Term":
        return self.writer.node("Sub", self, other)

    def __mul__(self, other: "Term | float") -> "Term":
        return self.writer.node("Mul", self, other)

    def __truediv__(self, other: "Term | float") -> "Term":
        return self.writer.node("Div", self, other)
