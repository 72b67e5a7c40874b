"""Turns Constant nodes into initializers."""

import onnx_ir as ir
from onnx_ir.passes.common import LiftConstantsToInitializersPass


def lift_constants(model: ir.Model) -> None:
    _Lift(lift_all_constants=True, size_limit=0)(model)


class _Lift(LiftConstantsToInitializersPass):
    def _constant_node_attribute_to_tensor(
        self, node: ir.Node, attr_name: str, attr_value: ir.Attr, initializer_name: str
    ) -> ir.TensorProtocol | None:
        """The pass would check each tensor against a Protocol, which takes longer than all else it does."""
        tensor: ir.TensorProtocol = attr_value.value
        if attr_name == "value" and attr_value.type is ir.AttributeType.TENSOR:
            return tensor
        return super()._constant_node_attribute_to_tensor(node, attr_name, attr_value, initializer_name)
