"""Small random graphs, as a Hypothesis strategy."""

import json
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache

import onnx
from hypothesis import strategies as st

from tidl_regress.compare import Array
from tidl_regress.explore.operators import OPERATORS, Draft, Shape
from tidl_regress.graphs import parse
from tidl_regress.graphs.shapes import sizes_of

MAX_NODES = 4
MAX_ELEMENTS = 4096
"""In one tensor. onnx.reference pools and convolves in plain Python."""
OLDEST_OPSET = 11


@dataclass(frozen=True)
class Graph:
    """Equal graphs are the same job, however they were drawn."""

    shape: Shape
    opset: int
    optimiser: bool
    operators: tuple[str, ...] = ()
    lines: tuple[str, ...] = ()
    contents: tuple[tuple[Shape, bytes], ...] = ()
    constants: Mapping[str, Array] = field(default_factory=dict, compare=False)

    @property
    def signature(self) -> str:
        return f"toy (float[{','.join(map(str, self.shape))}] x) => (t{len(self.lines)})"

    @property
    def size(self) -> tuple[int, bool, int]:
        """Nodes, the optimiser and attributes. Among equals, Hypothesis knows which numbers are smaller."""
        return len(self.lines), self.optimiser, sum(line.count("=") for line in self.lines)

    def model(self) -> onnx.ModelProto:
        return parse(f"{self.signature} {{ {' '.join(self.lines)} }}", opset=self.opset, **self.constants)

    def extended(self, operator: str, node: Draft) -> "Graph":
        number = len(self.lines) + 1
        inputs, constants = [f"t{number - 1}" if self.lines else "x"], dict(self.constants)
        for each in node.inputs:
            inputs.append(each if isinstance(each, str) else f"{each[0]}{number}")
            if not isinstance(each, str):
                constants[inputs[-1]] = each[1]
        spelt = ", ".join(
            f"{name}={json.dumps(value, separators=(',', ':'))}" for name, value in node.attributes.items()
        )
        line = f"t{number} = {operator}{f'<{spelt}>' if spelt else ''}({', '.join(inputs)})"
        return replace(
            self,
            operators=(*self.operators, operator),
            lines=(*self.lines, line),
            contents=tuple((data.shape, data.tobytes()) for data in constants.values()),
            constants=constants,
        )


@st.composite
def graphs(draw: st.DrawFn, operators: Sequence[str], newest_opset: int) -> Graph:
    """A chain of nodes, some of which read an earlier tensor too. It may be empty."""
    opsets = [version for version in (OLDEST_OPSET, 13, 17, 18, 19) if version < newest_opset]
    sizes = st.integers(1, 12)
    shape = (
        draw(st.sampled_from([1, 1, 1, 2])),
        draw(st.sampled_from([1, 2, 3, 4, 8])),
        *draw(st.tuples(sizes, sizes)),
    )
    # With the optimiser on, a run tests the kernels too, so that gets the larger share.
    optimiser = draw(st.sampled_from([False, True, True]))
    graph = Graph(shape, draw(st.sampled_from([*opsets, newest_opset])), optimiser)
    shapes: dict[str, Shape] = {"x": shape}
    for _ in range(MAX_NODES):
        drawn = draw(_nodes(operators, graph, shapes))
        # A node that does not fit is left out, and those after it are kept: that is what lets a graph shrink.
        if drawn and (made := _output_shape(longer := graph.extended(*drawn))):
            graph, shapes = longer, {**shapes, f"t{len(longer.lines)}": made}
    return graph


@st.composite
def _nodes(
    draw: st.DrawFn, operators: Sequence[str], graph: Graph, shapes: Mapping[str, Shape]
) -> tuple[str, Draft] | None:
    if not draw(st.integers(0, 3)):
        return None
    operator, shape = draw(st.sampled_from(operators)), [*shapes.values()][-1]
    alike = [name for name in shapes if shapes[name] == shape]
    node = Draft(draw, graph.opset, shape, alike, seed=len(graph.constants))
    OPERATORS[operator](node)
    return (operator, node) if node.fits else None


@lru_cache(maxsize=1024)
def _output_shape(graph: Graph) -> Shape | None:
    try:
        sizes = sizes_of(graph.model().graph.output[0])
    except onnx.shape_inference.InferenceError:
        return None
    return sizes if sizes and min(sizes) > 0 and math.prod(sizes) <= MAX_ELEMENTS else None
