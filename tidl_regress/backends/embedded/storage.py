"""Which tensors TIDL stores in fixed point, and which never leave a layer's accumulator."""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import onnx_ir as ir

from tidl_regress.graphs.nodes import Node, label
from tidl_regress.offload.layer import Layer, Setup
from tidl_regress.offload.patterns import PATTERNS, find_patterns

WEIGHTED = {"Conv", "ConvTranspose", "Gemm", "MatMul"}
MOVE_ONLY = frozenset(
    """DepthToSpace Dropout Expand Flatten Gather GatherElements GatherND Identity MaxPool Pad ReduceMax
    ReduceMin Reshape Slice SpaceToDepth Split Squeeze Tile TopK Transpose Unsqueeze""".split()  # noqa: SIM905
)
_REARRANGE = {"Flatten", "Reshape", "Squeeze", "Transpose", "Unsqueeze"}
_FIRST_SETTING = {
    **dict.fromkeys(
        ("Clip", "DequantizeLinear", "Dropout", "Pow", "QuantizeLinear", "Resize", "Upsample"), 1
    ),
    "NonMaxSuppression": 2,
    "Range": 0,
}
"""From this position on, an operator's inputs are settings and not data."""


@dataclass(eq=False)
class Fusion:
    """Nodes that run as one layer: only what the last one makes is stored."""

    layers: list[Layer]
    inputs: list[ir.Value] = field(default_factory=list)
    """The stored tensors that it reads."""

    @property
    def first(self) -> Layer:
        return self.layers[0]

    @cached_property
    def kind(self) -> str:
        """The operator that it amounts to."""
        op_types = [layer.node.op_type for layer in self.layers]
        if op_types[:2] == ["Sigmoid", "Mul"]:
            return "SiLU"
        if "Erf" in op_types[1:]:
            return "Gelu"
        return "LayerNormalization" if "Sqrt" in op_types[1:] else op_types[0]

    @cached_property
    def outputs(self) -> list[ir.Value]:
        return [value for value in self.layers[-1].node.outputs if value.name]

    @property
    def only_moves_data(self) -> bool:
        """Its outputs keep the format of its input."""
        return all(
            layer.node.op_type in MOVE_ONLY
            or (
                layer.node.op_type in {"Resize", "Upsample"}
                and layer.attribute("mode", "nearest") == "nearest"
            )
            for layer in self.layers
        )

    def is_named_in(self, names: Collection[str]) -> bool:
        return any(name in names for name in self._names)

    @cached_property
    def _names(self) -> list[str]:
        return [str(value.name) for layer in self.layers for value in layer.node.outputs]


def fusions(graph: ir.Graph, setup: Setup, offloaded: Collection[str]) -> list[Fusion]:
    """The offloaded part as TIDL's layers, each after those that it reads from.

    Nodes that work on shapes or constants alone are left out, as TIDL never rounds those.
    """
    signals = {value for value in graph.inputs if value.const_value is None}
    layers: dict[Node, Layer] = {}
    for node in graph:
        if node.op_type not in {"Shape", "Size"} and not signals.isdisjoint(data_inputs(node).values()):
            signals.update(node.outputs)
            if label(node) in offloaded:
                layers[node] = Layer(node, setup)

    is_inner = set(_inner_nodes(layers))
    found: dict[Node, Fusion] = {}
    """By last node."""
    for node, layer in layers.items():
        fusion = Fusion([])
        for value in filter(signals.__contains__, data_inputs(node).values()):
            maker = value.producer()
            if maker is None or maker not in is_inner:
                fusion.inputs.append(value)
            elif earlier := found.pop(maker, None):
                fusion.layers += earlier.layers
                fusion.inputs += earlier.inputs
        fusion.layers.append(layer)
        found[node] = fusion
    return list(found.values())


def slices_read(fusions: Sequence[Fusion]) -> dict[ir.Value, list[ir.Value]]:
    """The tensors that are read only in slices, however they are rearranged on the way; with the slices."""
    found: dict[ir.Value, list[ir.Value]] = {}
    read_whole: set[ir.Value] = set()
    readers = Counter(value for fusion in fusions for value in fusion.inputs)
    for fusion in reversed(fusions):
        if fusion.kind in _REARRANGE and fusion.outputs[0] not in read_whole:
            slices = found.get(fusion.outputs[0], [])
        else:
            slices = fusion.outputs if _is_a_slice(fusion) else []
        for value in fusion.inputs:
            found.setdefault(value, []).extend(slices)
            is_read_elsewhere = value.is_graph_output() or len(value.uses()) > readers[value]
            if is_read_elsewhere or not (slices and fusion.only_moves_data):
                read_whole.add(value)
    return {value: slices for value, slices in found.items() if value not in read_whole}


def _is_a_slice(fusion: Fusion) -> bool:
    indices = fusion.first.constants.get(1)
    takes_one_index = fusion.kind == "Gather" and indices is not None and indices.size == 1
    return takes_one_index or fusion.kind in {"Slice", "Split"}


def is_per_channel(constant: ir.TensorProtocol) -> bool:
    """Or one number for all channels."""
    return constant.size == 1 or tuple(constant.shape)[-3:] == (constant.size, 1, 1)


def data_inputs(node: Node) -> dict[int, ir.Value]:
    """By position."""
    given = node.inputs[: _FIRST_SETTING.get(node.op_type)]
    return {index: value for index, value in enumerate(given) if value is not None}


def _inner_nodes(layers: Mapping[Node, Layer]) -> Iterator[Node]:
    """Those whose output goes straight into the next node of the same layer."""
    for members in find_patterns(layers, (pattern for pattern in PATTERNS if not pattern.in_a_row)):
        yield from (node for node in members if not set(members).isdisjoint(node.successors()))
    for node, layer in layers.items():
        users = node.successors()
        if len(users) == 1 and users[0] in layers and _folds(layer, layers[users[0]]):
            yield node


def _folds(layer: Layer, user: Layer) -> bool:
    op_type = layer.node.op_type
    if layer.node.outputs[0].is_graph_output():
        return False
    match user.node.op_type:
        case "Relu" | "Clip":
            return op_type in {*WEIGHTED, "Add", "BatchNormalization", "Mul"}
        case "BatchNormalization":
            return op_type in WEIGHTED and len(user.constants) == 4
        case "Add":
            return op_type in WEIGHTED and bool(user.constants) and (op_type != "MatMul" or layer.rank == 2)
        case "Mul" if op_type == "Conv":
            return any(constant.size == 1 for constant in user.constants.values())
        case "Mul":
            is_silu = op_type == "Sigmoid" and layer.node.inputs[0] in user.node.inputs
            return is_silu and layer.setup.release.since("11.0")
        case _:
            return False
