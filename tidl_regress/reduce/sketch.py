"""A model taken apart, so that pieces of it can be put together as smaller models."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import onnx
from onnx import helper, numpy_helper

from tidl_regress.compare import Array, Frames
from tidl_regress.errors import UserError
from tidl_regress.graphs.cpu import run_on_cpu
from tidl_regress.graphs.shapes import sizes_of
from tidl_regress.graphs.wiring import all_graphs, reads, varying

Shape = tuple[int, ...]


class Invalid(Exception):
    """The pieces do not make a model that runs."""


@dataclass(frozen=True)
class Candidate:
    """What a check is given: a valid model, its inputs, and what the CPU makes of them."""

    model: onnx.ModelProto
    inputs: Frames
    reference: Frames
    new_names: Mapping[str, str] | None = None
    """By the original's names, once it has been renamed."""


def key(node: onnx.NodeProto) -> str:
    """A node's first output. Unlike its name, every node has one."""
    return str(next(filter(None, node.output)))


@dataclass(frozen=True, eq=False)
class Sketch:
    nodes: Sequence[onnx.NodeProto]
    constants: Mapping[str, Array]
    feeds: Mapping[str, Array]
    """The graph's inputs, with the frames on axis 0."""
    outputs: Sequence[str]
    ir_version: int
    opsets: Mapping[str, int]
    frame_count: int
    real_names: frozenset[str]
    """All that the original has, which no new name may repeat."""
    _computed: dict[str, Array] = field(default_factory=dict, init=False, repr=False)

    @classmethod
    def of(cls, model: onnx.ModelProto, inputs: Frames) -> "Sketch":
        graphs = list(all_graphs(model.graph))
        attributes = [entry for graph in graphs for node in graph.node for entry in node.attribute]
        if any(g.sparse_initializer for g in graphs) or any(a.HasField("sparse_tensor") for a in attributes):
            raise UserError("A model with sparse weights cannot be reduced. Store them as dense tensors.")
        return cls(
            list(model.graph.node),
            {tensor.name: numpy_helper.to_array(tensor) for tensor in model.graph.initializer},
            {name: np.stack([frame[name] for frame in inputs]) for name in inputs[0]},
            [output.name for output in model.graph.output],
            model.ir_version,
            {entry.domain: entry.version for entry in model.opset_import},
            len(inputs),
            frozenset(names_in(model)),
        )

    @cached_property
    def keys(self) -> list[str]:
        return [key(node) for node in self.nodes]

    @cached_property
    def makers(self) -> dict[str, onnx.NodeProto]:
        return {name: node for node in self.nodes for name in node.output if name}

    @cached_property
    def varying(self) -> set[str]:
        return varying(self.nodes, self.feeds)

    @property
    def ends(self) -> int:
        """Its inputs or its outputs, whichever are more."""
        return max(len(self.feeds), len(self.outputs))

    def only(self, keys: Collection[str]) -> "Sketch":
        """Just these nodes. What the others made for them becomes an input, or a constant if it is one."""
        wanted = set(keys)
        nodes = [node for node in self.nodes if key(node) in wanted]
        made = {name for node in nodes for name in node.output}
        cut = [name for name in _read_by(nodes) if name in self.makers and name not in made]
        values = self.values(cut)
        return self.with_nodes(
            nodes,
            constants={**self.constants, **{n: values[n][0, ...] for n in cut if n not in self.varying}},
            feeds={**self.feeds, **{n: values[n] for n in cut if n in self.varying}},
        )

    def with_nodes(
        self, nodes: Sequence[onnx.NodeProto], constants: Mapping[str, Array], feeds: Mapping[str, Array]
    ) -> "Sketch":
        """What these nodes do not read is left out, and what they make for nobody becomes an output."""
        if not nodes:
            raise Invalid
        read, was_read = _read_by(nodes), _read_by(self.nodes)
        outputs = []
        for node in nodes:
            ends = [n for n in node.output if n in self.outputs or (n in was_read and n not in read)]
            outputs += ends or ([] if any(name in read for name in node.output) else [key(node)])
        return replace(
            self,
            nodes=nodes,
            constants={name: constants[name] for name in read if name in constants},
            feeds={name: feeds[name] for name in read if name in feeds},
            outputs=outputs,
        )

    def values(self, names: Collection[str]) -> dict[str, Array]:
        """What the nodes make on the CPU, with the frames on axis 0."""
        if missing := [name for name in names if name not in self._computed]:
            needed, nodes = set(missing), []
            for node in reversed(self.nodes):
                if not needed.isdisjoint(node.output):
                    needed.update(reads(node))
                    nodes.append(node)
            part = self.with_nodes(nodes[::-1], self.constants, self.feeds)
            frames = _run(part.model(), part.frames, missing)
            if any(len({frame[name].shape for frame in frames}) > 1 for name in missing):
                raise Invalid
            self._computed.update({name: np.stack([frame[name] for frame in frames]) for name in missing})
        return {name: self._computed[name] for name in names}

    @property
    def frames(self) -> Frames:
        return [{name: data[at, ...] for name, data in self.feeds.items()} for at in range(self.frame_count)]

    def model(self) -> onnx.ModelProto:
        """Without metadata, and with no types on its outputs yet."""
        inputs = [_declared(name, data[0, ...]) for name, data in self.feeds.items()]
        if self.ir_version < 4:
            inputs += [_declared(name, data) for name, data in self.constants.items()]
        model = onnx.ModelProto(ir_version=self.ir_version)
        graph = model.graph
        graph.name = "toy"
        graph.node.extend(self.nodes)
        graph.input.extend(inputs)
        graph.output.extend(onnx.ValueInfoProto(name=name) for name in self.outputs)
        graph.initializer.extend(numpy_helper.from_array(data, name) for name, data in self.constants.items())
        domains = {"", "ai.onnx"} | {node.domain for body in all_graphs(graph) for node in body.node}
        model.opset_import.extend(
            helper.make_opsetid(*entry) for entry in self.opsets.items() if entry[0] in domains
        )
        return model


def finish(model: onnx.ModelProto, inputs: Frames, new_names: Mapping[str, str] | None = None) -> Candidate:
    """Runs a sketch's model and states its shapes. Raises Invalid unless it is fit to be checked."""
    reference = _run(model, inputs)
    for output in model.graph.output:
        seen = [frame[output.name] for frame in reference]
        output.CopyFrom(_declared(output.name, seen[0]))
        if len({data.shape for data in seen}) > 1:
            for dim in output.type.tensor_type.shape.dim:
                dim.Clear()
    try:
        model = onnx.shape_inference.infer_shapes(model, strict_mode=True, data_prop=True)
        onnx.checker.check_model(model)
    except (onnx.shape_inference.InferenceError, onnx.checker.ValidationError):
        raise Invalid from None
    return Candidate(model, inputs, reference, new_names)


def names_in(model: onnx.ModelProto) -> set[str]:
    names = set()
    for graph in all_graphs(model.graph):
        names |= {part.name for part in (graph, *graph.input, *graph.initializer, *graph.node)}
        names |= {name for node in graph.node for name in node.output}
    return names - {""}


def stated_shapes(model: onnx.ModelProto) -> dict[str, Shape | None]:
    graph = model.graph
    return {value.name: sizes_of(value) for value in (*graph.input, *graph.value_info, *graph.output)}


def _run(model: onnx.ModelProto, inputs: Frames, tensors: Sequence[str] | None = None) -> Frames:
    try:
        frames = run_on_cpu(model, inputs, tensors)
    except Exception as error:  # ONNX Runtime's errors share no base class
        raise Invalid from error
    if not all(isinstance(data, np.ndarray) for data in frames[0].values()):
        raise Invalid
    return frames


def _read_by(nodes: Iterable[onnx.NodeProto]) -> dict[str, None]:
    """A set that keeps its order, so that the same pieces always give the same bytes."""
    return dict.fromkeys(name for node in nodes for name in reads(node))


def _declared(name: str, data: Array) -> onnx.ValueInfoProto:
    return helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(data.dtype), data.shape)
