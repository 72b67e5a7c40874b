"""Cuts out what differs between a model and its rewritten form, as small models with inputs of their own.

A tensor that keeps its name must keep its values. So each piece makes one such tensor, from the nearest
ones that both models have. If all the pieces agree so do the models, on every branch of every If.
"""

from collections import ChainMap
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

import onnx
import onnx_ir as ir

from tidl_regress.graphs.nodes import Node, label, opset_of, variable_inputs
from tidl_regress.graphs.wiring import reads
from tidl_regress.rewrites import require

_ONLY_MEASURE = {"Shape", "Size"}


@dataclass(frozen=True)
class Piece:
    tensor: str
    nodes: tuple[str, ...]
    """Those of the original."""
    before: onnx.ModelProto
    after: onnx.ModelProto


def changed_pieces(before: ir.Model, after: ir.Model) -> Iterator[Piece]:
    """Raises CannotRewrite where the two cannot be laid side by side."""
    yield from _pieces(_Side.of(before), _Side.of(after), _varying(before.graph))


@dataclass(frozen=True)
class _Side:
    model: ir.Model
    places: Mapping[Node, int]
    graph: ir.Graph
    scope: ChainMap[str, ir.Value]

    @classmethod
    def of(cls, model: ir.Model) -> "_Side":
        places = {node: at for at, node in enumerate(model.graph.all_nodes())}
        return cls(model, places, model.graph, ChainMap()).inside(model.graph)

    def inside(self, graph: ir.Graph) -> "_Side":
        values = [*graph.inputs, *graph.initializers.values(), *(v for node in graph for v in node.outputs)]
        return replace(self, graph=graph, scope=self.scope.new_child({v.name: v for v in values if v.name}))

    @property
    def interface(self) -> tuple[list[str | None], ...]:
        is_listed_weight = self.graph.initializers if self.model.ir_version < 4 else ()
        inputs = [value.name for value in self.graph.inputs if value.name not in is_listed_weight]
        return inputs, [value.name for value in self.graph.outputs]

    @property
    def bodies(self) -> dict[tuple[str, str], ir.Graph]:
        return {
            (label(node), name): entry.as_graph()
            for node in self.graph
            for name, entry in node.attributes.items()
            if entry.type is ir.AttributeType.GRAPH
        }

    def place(self, name: str) -> int:
        """-1 for what no node makes."""
        maker = self.scope[name].producer()
        return -1 if maker is None else self.places[maker]

    def cut(
        self, tensor: str, ends: set[str], sized: Mapping[str, ir.Value]
    ) -> tuple[onnx.ModelProto, set[str]]:
        """The nodes between `ends` and `tensor`, and the tensors whose values they are fed."""
        graph, fed, seen, waiting = onnx.GraphProto(name="piece"), set(), set(), [tensor]
        nodes: dict[Node, onnx.NodeProto] = {}
        inputs = {}
        while waiting:
            if (name := waiting.pop()) in seen:
                continue
            seen.add(name)
            require(name in self.scope, f"nothing would make the tensor {name!r}")
            value = self.scope[name]
            if value.const_value is not None:
                graph.initializer.append(ir.serde.serialize_tensor(value.const_value))
                graph.initializer[-1].name = name
            elif (node := value.producer()) is None or (name in ends and name != tensor):
                inputs[name] = sized.get(name, value)
                fed.add(name)
            elif node not in nodes:
                proto = nodes[node] = ir.serde.serialize_node(node)
                if node.op_type in _ONLY_MEASURE and (source := sized.get(proto.input[0])):
                    proto.input[0] = f"as large as {source.name}"
                    inputs[proto.input[0]] = source
                else:
                    waiting += reads(proto)
        graph.node.extend(nodes[node] for node in sorted(nodes, key=self.places.__getitem__))
        for node_proto in graph.node:  # of a node's several outputs, one may be fed and another needed
            node_proto.output[:] = [f"unused {n}" if n in fed else n for n in node_proto.output]
        for name, value in sorted(inputs.items()):
            graph.input.add(name=name, type=ir.serde.serialize_value(value).type)
        graph.output.add(name=tensor)
        imports = [onnx.helper.make_opsetid(*entry) for entry in self.model.opset_imports.items()]
        version = max(4, self.model.ir_version)
        return onnx.ModelProto(graph=graph, opset_import=imports, ir_version=version), fed


def _pieces(old: _Side, new: _Side, varying: set[ir.Value]) -> Iterator[Piece]:
    require(old.interface == new.interface, "it would change the inputs or outputs")
    shared = {name for name in old.scope if name in new.scope and not _is_other_data(old, new, name)}
    # Folding makes shapes known. Without those, a piece would reach back to the model's inputs.
    sized = {name: value for side in (new, old) for name, value in side.scope.items() if _is_sized(value)}
    # Random numbers would not do for indices, nor for what is computed from constants and shapes.
    ends = {name for name in shared & sized.keys() if old.scope[name] in varying and _is_float(sized[name])}
    outputs = {value.name for value in old.graph.outputs}
    for name, was in old.scope.maps[0].items():
        is_changed = not _is_made_alike(was, new.scope[name], shared) if name in shared else name in outputs
        if is_changed:
            yield _piece(old, new, name, ends, sized)
    new_bodies = new.bodies
    for place, body in old.bodies.items():
        if place in new_bodies:
            yield from _pieces(old.inside(body), new.inside(new_bodies[place]), varying)


def _piece(old: _Side, new: _Side, tensor: str, ends: set[str], sized: Mapping[str, ir.Value]) -> Piece:
    """Where only one side reads a tensor, the piece grows backwards until both are fed the same."""
    while True:
        (before, fed_before), (after, fed_after) = (side.cut(tensor, ends, sized) for side in (old, new))
        uneven = [name for name in (fed_before ^ fed_after) & ends if old.place(name) >= 0]
        if not uneven:
            nodes = tuple(node.name or node.output[0] for node in before.graph.node)
            return Piece(tensor, nodes, before, after)
        ends = ends - {max(uneven, key=lambda name: (old.place(name), name))}


def _is_made_alike(was: ir.Value, now: ir.Value, shared: set[str]) -> bool:
    old, new = was.producer(), now.producer()
    if old is None or new is None:
        return old is new
    is_fed_alike = all(value is None or value.name in shared for value in old.inputs)
    return is_fed_alike and _meaning(old) == _meaning(new) and _same_version(old, new)


def _meaning(node: Node) -> tuple[object, ...]:
    """All but its bodies, which are compared by themselves."""
    settings = {
        name: entry.type is ir.AttributeType.GRAPH or ir.serde.serialize_attribute(entry)
        for name, entry in node.attributes.items()
    }
    names = [[value and value.name for value in side] for side in (node.inputs, node.outputs)]
    return node.domain, node.op_type, names, settings


def _same_version(old: Node, new: Node) -> bool:
    opsets = {opset_of(old), opset_of(new)}
    if len(opsets) == 1 or old.domain or old.op_type in {"If", "Loop", "Scan"}:
        return True
    known = [version for version in opsets if onnx.defs.has(old.op_type, version)]
    return len(known) == 2 and len({onnx.defs.get_schema(old.op_type, v).since_version for v in known}) == 1


def _is_other_data(old: _Side, new: _Side, name: str) -> bool:
    """A constant that was changed in place. Its readers are compared instead."""
    was, now = old.scope[name].const_value, new.scope[name].const_value
    return was is not None and (now is None or _data(was) != _data(now))


def _data(tensor: ir.TensorProtocol) -> tuple[object, ...]:
    if isinstance(tensor, ir.ExternalTensor):
        return tensor.dtype, tensor.shape, tensor.location, tensor.offset
    is_text = tensor.dtype is ir.DataType.STRING
    return tensor.dtype, tensor.shape, tensor.numpy().tolist() if is_text else tensor.tobytes()


def _varying(graph: ir.Graph) -> set[ir.Value]:
    """The tensors that depend on the values of the inputs."""
    found = {v for each in (graph, *graph.subgraphs()) for v in each.inputs if v.const_value is None}
    for node in graph.all_nodes():
        has_body = node.op_type in {"If", "Loop", "Scan"}
        if has_body or (node.op_type not in _ONLY_MEASURE and not found.isdisjoint(variable_inputs(node))):
            found.update(node.outputs)
    return found


def _is_sized(value: ir.Value) -> bool:
    return isinstance(value.type, ir.TensorType) and value.shape is not None and value.shape.is_static()


def _is_float(value: ir.Value) -> bool:
    return value.dtype in {ir.DataType.FLOAT, ir.DataType.FLOAT16, ir.DataType.DOUBLE}
