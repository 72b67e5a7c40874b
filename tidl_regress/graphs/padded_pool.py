"""Finds a Pad that ONNX Runtime's optimiser would fold into the pool after it."""

from dataclasses import dataclass

from tidl_regress.graphs.neighbours import only_reader
from tidl_regress.graphs.nodes import Node, attribute, constant, input_value, producer, window


@dataclass(frozen=True)
class ZeroPad:
    node: Node
    fills_a_window: bool
    """Together with the pool's own pad it is as wide as the kernel."""


def zero_pad_before(pool: Node) -> ZeroPad | None:
    """The Pad that adds zeros around the plane for this pool alone."""
    pad = producer(pool, op_type="Pad")
    if pad is None or attribute(pad, "mode", "constant") != "constant" or only_reader(pad) is None:
        return None
    if attribute(pool, "auto_pad", "NOTSET") != "NOTSET":
        return None
    pads, fill = attribute(pad, "pads", constant(pad, 1)), constant(pad, 2)
    is_zero = (
        not attribute(pad, "value") if input_value(pad, 2) is None else fill is not None and not fill.any()
    )
    geometry = window(pool)
    rank = len(geometry.kernel) + 2
    if pads is None or not is_zero or len(pads) != 2 * rank or min(pads) < 0:
        return None
    spatial = [*pads[2:rank], *pads[rank + 2 :]]
    if not 0 < sum(spatial) == sum(pads):
        return None
    sides = zip(spatial, geometry.pads, geometry.kernel * 2, strict=True)
    return ZeroPad(pad, any(added + own >= kernel for added, own, kernel in sides))
