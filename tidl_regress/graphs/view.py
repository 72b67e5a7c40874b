"""A model as TIDL's importer sees it."""

from collections import Counter

import onnx
import onnx_ir as ir

from tidl_regress.graphs.wiring import all_graphs


def view(model: onnx.ModelProto) -> ir.Model:
    """The model for triggers and rules to walk, with Constant nodes turned into initializers.

    Shapes are those that the model states; none is inferred here.
    """
    viewed = ir.serde.deserialize_model(model)
    if any(node.op_type == "Constant" for graph in all_graphs(model.graph) for node in graph.node):
        from tidl_regress.graphs.lifting import lift_constants  # onnx_ir's passes are slow to load

        lift_constants(viewed)
    # The IR keeps one shape for each value, so this is the last place that can tell.
    listings = Counter(value.name for value in model.graph.value_info)
    viewed.graph.meta["listed_twice"] = {name for name, count in listings.items() if count > 1}
    return viewed


def is_listed_twice(value: ir.Value) -> bool:
    """Whether the model's `value_info` has more than one entry for it."""
    return value.graph is not None and value.name in value.graph.meta.get("listed_twice", ())


def opset(model: onnx.ModelProto) -> int:
    return max((entry.version for entry in model.opset_import if entry.domain in {"", "ai.onnx"}), default=0)
