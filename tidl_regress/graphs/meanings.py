"""Which of a model's numbers are indices. Their type does not say: uint8 holds images and labels alike."""

import onnx

from tidl_regress.compare import Meanings
from tidl_regress.compare.measure import LABELS, RANKING

_KEEP_VALUES = frozenset(
    """Cast Concat Expand Flatten Gather Identity Pad Reshape Resize Slice Split Squeeze Tile Transpose
    Unsqueeze Upsample""".split()  # noqa: SIM905
)
_MAKE = {
    **dict.fromkeys(("ArgMax", "ArgMin", "NonMaxSuppression", "NonZero"), (LABELS,)),
    "MaxPool": (None, LABELS),
    "TopK": (None, RANKING),
}
"""For each output in turn."""


def meanings(model: onnx.ModelProto) -> Meanings:
    """For the tensors whose makers tell."""
    found: dict[str, str] = {}
    for node in model.graph.node:
        sources = node.input if node.op_type == "Concat" else node.input[:1]
        inherited = {found.get(name) for name in sources}
        if len(inherited) == 1 and (meaning := inherited.pop()) and node.op_type in _KEEP_VALUES:
            found |= dict.fromkeys(node.output, meaning)
        else:
            made = zip(node.output, _MAKE.get(node.op_type, ()), strict=False)
            found |= {name: meaning for name, meaning in made if meaning}
    return found
