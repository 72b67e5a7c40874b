"""Draws a toy as inline SVG, from top to bottom, with the suspect nodes marked."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import groupby
from math import inf
from statistics import fmean
from textwrap import wrap

from markupsafe import Markup

from tidl_regress.graphs.nodes import attribute, label, variable_inputs
from tidl_regress.graphs.quick_import import ir
from tidl_regress.site.page import TEMPLATES

MAX_NODES = 20
_COLUMNS = 40
# In pixels.
_LETTER, _LINE, _PADDING, _GAP, _DROP, _MARGIN = 7.3, 16, 8, 22, 30, 4


@dataclass(eq=False)
class _Box:
    """A node, an input or an output; with no lines, a lane that takes an edge past a row."""

    style: str
    lines: list[str]
    sources: list["_Box"] = field(default_factory=list)
    x: float = 0
    y: float = 0

    def __post_init__(self) -> None:
        self.row: int = max((source.row + 1 for source in self.sources), default=0)
        self.width = max(map(len, self.lines), default=0) * _LETTER + 3 * _PADDING * bool(self.lines)
        self.height = len(self.lines) * _LINE + 2 * _PADDING
        self.placed_lines = [(_PADDING + 12 + index * _LINE, line) for index, line in enumerate(self.lines)]


def diagram(graph: ir.Graph, suspects: frozenset[str]) -> Markup:
    nodes = list(graph)
    first_suspect = next((index for index, node in enumerate(nodes) if label(node) in suspects), 0)
    start = max(0, min(first_suspect - MAX_NODES // 2, len(nodes) - MAX_NODES))
    shown = nodes[start : start + MAX_NODES]
    boxes = _with_lanes(_boxes(shown, suspects))
    _lay_out(boxes)
    left = min((box.x - box.width / 2 for box in boxes), default=0) - _MARGIN
    width = max((box.x + box.width / 2 for box in boxes), default=0) + _MARGIN - left
    height = max((box.y + box.height for box in boxes), default=0) + 2 * _MARGIN
    picture = TEMPLATES.get_template("diagram.html").render(
        boxes=boxes,
        edges=[_edge(source, box) for box in boxes for source in box.sources],
        view_box=f"{left:.0f} {-_MARGIN} {width:.0f} {height:.0f}",
        width=round(width),
        shown=shown,
        total=len(nodes),
    )
    return Markup(picture)


def _boxes(nodes: list[ir.Node], suspects: frozenset[str]) -> list[_Box]:
    makers: dict[ir.Value, _Box] = {}
    outputs = []
    for node in nodes:
        for value in variable_inputs(node):
            makers.setdefault(value, _Box("tensor", [_tensor(value)]))
        is_suspect = label(node) in suspects
        box = _Box(
            "node suspect" if is_suspect else "node",
            [node.op_type + (" ◀ suspect" if is_suspect else ""), *_details(node)],
            list(dict.fromkeys(makers[value] for value in variable_inputs(node))),
        )
        makers |= dict.fromkeys(node.outputs, box)
        outputs += [_Box("tensor", [_tensor(out)], [box]) for out in node.outputs if out.is_graph_output()]
    return [*dict.fromkeys(makers.values()), *outputs]


def _with_lanes(boxes: list[_Box]) -> list[_Box]:
    """Every edge then joins neighbouring rows, so that none runs behind a box."""
    for box in boxes:
        if not box.sources:
            box.row = min((user.row - 1 for user in boxes if box in user.sources), default=0)
    lanes: dict[_Box, _Box] = {}
    for box in boxes:
        for index, source in enumerate(box.sources):
            while source.row < box.row - 1:
                source = lanes.setdefault(source, _Box("lane", [], [source]))
            box.sources[index] = source
    return [*boxes, *lanes.values()]


def _lay_out(boxes: list[_Box]) -> None:
    """Each box goes under its sources, as near as its neighbours allow."""
    top = 0.0
    for _, members in groupby(sorted(boxes, key=lambda box: box.row), key=lambda box: box.row):
        wanted = {box: fmean([source.x for source in box.sources] or [0]) for box in members}
        edge, height = -inf, max(box.height for box in wanted)
        for box in sorted(wanted, key=wanted.__getitem__):
            box.height = box.height if box.lines else height
            box.x, box.y = max(wanted[box], edge + box.width / 2), top + (height - box.height) / 2
            edge = box.x + box.width / 2 + _GAP
        drift = fmean([box.x - wanted[box] for box in wanted if box.lines] or [0])
        for box in wanted:
            box.x -= drift
        top += height + _DROP


def _edge(source: _Box, box: _Box) -> str:
    x = round(box.x + max(-box.width / 4, min(box.width / 4, source.x - box.x)))
    start_x, start, end = round(source.x), round(source.y + source.height), round(box.y)
    bend = (start + end) // 2
    tip = "m-4 -5l4 5l4 -5" if box.lines else f"v{box.height:.0f}"
    return f"M{start_x} {start}C{start_x} {bend + 6} {x} {bend - 8} {x} {end}{tip}"


def _details(node: ir.Node) -> list[str]:
    shapes = ", ".join(filter(None, (_shape(out) for out in node.outputs if not out.is_graph_output())))
    parts = (" ".join(_settings(node)), shapes and f"→ {shapes}")
    return [line for part in parts for line in wrap(part, _COLUMNS, max_lines=4, placeholder=" …")]


def _settings(node: ir.Node) -> Iterator[str]:
    for name in node.attributes:
        if isinstance(value := attribute(node, name), int | float | str | tuple):
            yield f"{name}={_spelt(value)}"
    for given in node.inputs:
        if given is not None and (tensor := given.const_value) is not None:
            is_small = (
                tensor.size <= 8
                and len(tensor.shape) <= 1
                and (tensor.size <= 1 or tensor.dtype.is_integer())
            )
            yield f"{given.name}={_spelt(tensor.numpy().tolist())}" if is_small else _tensor(given, ":")


def _spelt(value: object) -> str:
    if isinstance(value, list | tuple):
        return f"[{','.join(map(_spelt, value))}]"
    return f"{value:.4g}" if isinstance(value, float) else str(value)


def _shape(value: ir.Value) -> str:
    shape = value.shape if value.const_value is None else value.const_value.shape
    return "\N{MULTIPLICATION SIGN}".join(str(size) if isinstance(size, int) else "?" for size in shape or ())


def _tensor(value: ir.Value, separator: str = " ") -> str:
    name = value.name or ""
    return f"{name if len(name) <= 24 else name[:23] + '…'}{separator}{_shape(value)}".strip()
