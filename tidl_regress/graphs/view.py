"""A model as TIDL's importer sees it."""

from collections import Counter

import onnx
import onnx_ir as ir

from tidl_regress.compare import Frames
from tidl_regress.graphs.wiring import all_graphs


def view(model: onnx.ModelProto, inputs: Frames = ()) -> ir.Model:
    """The model for triggers and rules to walk, with Constant nodes turned into initializers.

    Shapes are those that the model states; none is inferred here. `inputs` are those of a run to explain.
    """
    viewed = ir.serde.deserialize_model(model)
    if any(node.op_type == "Constant" for graph in all_graphs(model.graph) for node in graph.node):
        from tidl_regress.graphs.lifting import lift_constants  # onnx_ir's passes are slow to load

        lift_constants(viewed)
    # The IR keeps one shape for each value, so this is the last place that can tell.
    listings = Counter(value.name for value in model.graph.value_info)
    viewed.graph.meta["listed_twice"] = {name for name, count in listings.items() if count > 1}
    for value in viewed.graph.inputs:
        fed = [frame[value.name] for frame in inputs if value.name and value.name in frame]
        if fed and value.dtype == ir.DataType.FLOAT and all(data.size for data in fed):
            value.meta["fed"] = min(float(data.min()) for data in fed), max(float(data.max()) for data in fed)
    return viewed


def fed_range(value: ir.Value) -> tuple[float, float]:
    """The least and the most that a run fed to a model's input. Without a run, -1 and 1."""
    low, high = value.meta.get("fed", (-1, 1))
    return low, high


def is_listed_twice(value: ir.Value) -> bool:
    """Whether the model's `value_info` has more than one entry for it."""
    return value.graph is not None and value.name in value.graph.meta.get("listed_twice", ())


def opset(model: onnx.ModelProto) -> int:
    return max((entry.version for entry in model.opset_import if entry.domain in {"", "ai.onnx"}), default=0)
