"""A user's model, prepared once for any number of targets."""

import logging
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain
from pathlib import Path

import onnx
import onnx_ir as ir

from tidl_regress.errors import UserError
from tidl_regress.graphs.load import adopt_model, errors_about, read_model, with_weights
from tidl_regress.graphs.nodes import Node, variable_inputs
from tidl_regress.graphs.shapes import Shapes, reopened, sizes_of, unfixed_inputs, with_shapes
from tidl_regress.graphs.view import view
from tidl_regress.rewrites.whole_graph import NEVER_FOLDED, fold_graph

# Without a handler, its remarks reach the terminal with the model's names unescaped.
logging.getLogger("onnx_ir").addHandler(logging.NullHandler())

IN_MEMORY = Path("<ModelProto>")
"""Stands for the path of a model that came from no file."""
_NOT_CONSTANT = NEVER_FOLDED | {"If", "Loop", "Scan"}


@dataclass(frozen=True, eq=False)
class Network:
    path: Path
    model: onnx.ModelProto
    """With its shapes inferred, and its large weights still on disk."""
    unstated_shapes: int = 0
    """How many of those shapes the file does not hold."""

    @classmethod
    def read(
        cls,
        source: Path | onnx.ModelProto,
        shapes: Shapes,
        *,
        shared: bool = False,
        resized: Sequence[Mapping[int, int]] = (),
    ) -> "Network":
        """Shapes that are `shared` with other models may name inputs that this one lacks.

        `resized` has sizes by axis for each input in turn, which replace the file's own.
        """
        path = source if isinstance(source, Path) else IN_MEMORY
        with errors_about(path):
            stated = read_model(source) if isinstance(source, Path) else adopt_model(source)
            already = _shaped(stated)
            inputs = {value.name for value in stated.graph.input}
            shapes = {**reopened(stated, resized), **shapes}
            model = with_shapes(stated, {n: s for n, s in shapes.items() if n in inputs or not shared})
        return cls(path, model, len(_shaped(model) - already))

    @cached_property
    def viewed(self) -> ir.Model:
        try:
            viewed = view(self.model)
        except (ir.serde.SerdeError, TypeError, ValueError) as error:
            raise UserError(f"{self.path}: it is not a valid model: {error.__cause__ or error}") from None
        for body in viewed.graph.subgraphs():
            body.opset_imports.update(viewed.opset_imports)
        return viewed

    @cached_property
    def optimised(self) -> "Network":
        """As ONNX Runtime's optimiser hands it to TIDL."""
        from tidl_regress.backends.embedded import optimised  # Slow to load, and seldom needed.

        with errors_about(self.path):
            return Network(self.path, with_shapes(optimised(with_weights(self.model)), {}))

    @cached_property
    def folded(self) -> "Network":
        """As the optimiser's fusions see it, which come after its folding. Only its nodes have changed."""
        folded = replace(self)
        fold_graph(folded.viewed.graph)
        return folded

    @cached_property
    def computes_constants(self) -> frozenset[Node]:
        """The nodes whose results do not depend on the inputs' values. Quantised weights do not count."""
        found: set[Node] = set()
        for node in self.viewed.graph:
            is_fixed = all(value.producer() in found for value in variable_inputs(node))
            if node.op_type in {"Shape", "Size"} or (is_fixed and node.op_type not in _NOT_CONSTANT):
                found.add(node)
        return frozenset(found)

    def nodes(self, operators: Iterable[str]) -> list[Node]:
        """Those of these types, or all for none, in the graph's order and with the nodes of bodies."""
        if not (wanted := set(operators)):
            return self._nodes
        if (present := frozenset(wanted & self._places.keys())) not in self._selections:
            places = sorted(chain.from_iterable(map(self._places.__getitem__, present)))
            self._selections[present] = list(map(self._nodes.__getitem__, places))
        return self._selections[present]

    def warnings(self, imported: "Network") -> Iterator[str]:
        """`imported` is the form of it that reaches TIDL."""
        if advice := unfixed_inputs(self.model):
            yield advice
            return
        if self.unstated_shapes:
            yield (
                f"The file lacks the shapes of {self.unstated_shapes} of its tensors, and TIDL infers none. "
                "The prediction assumes that they are stored first, as `fix` does."
            )
        shapes = [node.outputs[0].shape for node in imported.viewed.graph]
        if unknown := sum(shape is None or shape.is_dynamic() for shape in shapes):
            yield (
                f"Shape inference cannot size {unknown} of its nodes, so their issues may be missed. "
                "`fix` folds what shape arithmetic it can."
            )

    @cached_property
    def _nodes(self) -> list[Node]:
        return list(self.viewed.graph.all_nodes())

    @cached_property
    def _selections(self) -> dict[frozenset[str], list[Node]]:
        """Many cases ask for the same few of a model's operators."""
        return {}

    @cached_property
    def _places(self) -> dict[str, list[int]]:
        places = defaultdict(list)
        for at, node in enumerate(self._nodes):
            places[node.op_type].append(at)
        return places


def rewritten(trial: Network) -> Network:
    """The network that `trial.viewed` has become, less what is now unused."""
    from onnx_ir.passes.common import RemoveUnusedNodesPass  # Slow to load, and a scan does without.

    model, graph = trial.viewed, trial.viewed.graph
    lists_weights = model.ir_version < 4  # where every initializer is an input too
    for value in [v for v in graph.inputs if lists_weights and v.is_initializer()]:
        graph.inputs.remove(value)
    RemoveUnusedNodesPass()(model)
    if lists_weights:
        graph.inputs.extend(graph.initializers.values())
    with errors_about(trial.path):
        try:
            return Network(trial.path, with_shapes(ir.serde.serialize_model(model), {}))
        except ir.serde.SerdeError as error:
            raise UserError(f"it is not a valid model: {error.__cause__}") from None


def _shaped(model: onnx.ModelProto) -> set[str]:
    graph = model.graph
    made = {name for node in graph.node if node.op_type != "Constant" for name in node.output}
    return made & {value.name for value in (*graph.value_info, *graph.output) if sizes_of(value) is not None}
