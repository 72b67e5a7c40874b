"""A model as TIDL's importer sees it."""

from collections import Counter

import onnx
import onnx_ir as ir
from onnx_ir.passes.common import LiftConstantsToInitializersPass


class _LiftConstants(LiftConstantsToInitializersPass):
    def _constant_node_attribute_to_tensor(
        self, node: ir.Node, attr_name: str, attr_value: ir.Attr, initializer_name: str
    ) -> ir.TensorProtocol | None:
        """The pass would check each tensor against a Protocol, which takes longer than all else it does."""
        tensor: ir.TensorProtocol = attr_value.value
        if attr_name == "value" and attr_value.type is ir.AttributeType.TENSOR:
            return tensor
        return super()._constant_node_attribute_to_tensor(node, attr_name, attr_value, initializer_name)


def view(model: onnx.ModelProto) -> ir.Model:
    """The model for triggers and rules to walk, with Constant nodes turned into initializers.

    Shapes are those that the model states; none is inferred here.
    """
    viewed = ir.serde.deserialize_model(model)
    if any(node.op_type == "Constant" for node in viewed.graph.all_nodes()):
        _LiftConstants(lift_all_constants=True, size_limit=0)(viewed)
    # The IR keeps one shape for each value, so this is the last place that can tell.
    listings = Counter(value.name for value in model.graph.value_info)
    viewed.graph.meta["listed_twice"] = {name for name, count in listings.items() if count > 1}
    return viewed


def is_listed_twice(value: ir.Value) -> bool:
    """Whether the model's `value_info` has more than one entry for it."""
    return value.graph is not None and value.name in value.graph.meta.get("listed_twice", ())


def opset(model: onnx.ModelProto) -> int:
    return max((entry.version for entry in model.opset_import if entry.domain in {"", "ai.onnx"}), default=0)
