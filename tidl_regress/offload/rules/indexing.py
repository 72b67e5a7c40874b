"""Operators that pick or place values by index."""

from itertools import pairwise

from tidl_regress.offload.layer import BATCH, MAX_RANK, C, H, Layer, W, aligned, busy_axes
from tidl_regress.offload.rule import Rule, Source
from tidl_regress.offload.rules.every_node import at_most_four_axes


def _needs_no_gather(gather: Layer) -> bool:
    """Constant indices that make it a Reshape or, from 11.2, a Slice."""
    indices, axis = gather.values(1), gather.axis(0)
    if len(indices) == 1 and aligned(gather.shape)[axis] == 1:
        return True
    consecutive = bool(indices) and all(second == first + 1 for first, second in pairwise(indices))
    return consecutive and axis >= C and gather.setup.release.since("11.2")


def _gathers_more_than_once(gather: Layer) -> bool:
    return busy_axes(gather.shape[: gather.axis(0)]) > 0


def _is_unchecked(gather: Layer) -> bool:
    return gather.axis(0) == H and gather.setup.checks_after_optimising


def _reduction(scatter: Layer) -> str:
    return str(scatter.attribute("reduction", "none"))


RULES = (
    Rule(
        "Slice",
        "Unable to find float intializer",
        lambda n: n.variables.keys() - {0},
        needs="The starts, ends, axes and steps must be constants",
    ),
    Rule(
        "Slice",
        "Unsupported slice - axis parameters",
        lambda n: len(n.values(3, "axes")) != 1,
        Source.INFERRED,
        until="9.2",
        needs="It must name exactly one axis",
    ),
    Rule(
        "Slice",
        "Unable to find float intializer",
        lambda n: n.values(1) and not n.values(3),
        since="11.2",
        parser=True,
        needs="The axes must be stated",
    ),
    Rule(
        "Slice",
        "TIDL_RT only supports single slice axis",
        lambda n: len(n.values(1, "starts")) > 1,
        Source.MEASURED,
        since="10.0",
        parser=True,
    ),
    Rule(
        "Slice",
        "Only supports non-batch dimension",
        lambda n: BATCH in map(n.from_end, n.values(3, "axes") or (0,)),
        since="10.0",
    ),
    Rule(
        "Slice",
        "Non-singular stride are not supported individually",
        lambda n: set(n.values(4)) - {1},
        Source.MEASURED,
        name="slice_step",
        lapsed=("9.2", "10.0"),
        needs="Steps must be 1",
    ),
    Rule("Gather", "Input dimensions must be greater than 1D", lambda n: n.rank < 2, since="10.0"),
    Rule(
        "Gather GatherND GatherElements",
        "Maximum number of output dimension supported is 6",
        lambda n: len(n.output_shape) > MAX_RANK,
        since="11.2",
    ),
    Rule(
        "Gather GatherND GatherElements",
        "Data cannot be a constant. Only indices can be constant.",
        lambda n: 0 in n.constants,
        since="10.0",
    ),
    Rule(
        "Gather",
        "Only line gather is supported",
        lambda n: n.axis(0) != H or _gathers_more_than_once(n) or busy_axes(n.input_shape(1)[:-1]),
        Source.DOCS,
        lapsed=("9.2", "10.0"),
        until="11.0",
        needs="It must gather along the height, with indices on one axis, and all axes before that of size 1",
    ),
    Rule(
        "Gather",
        "Input shape of dimension higher than axis should be 1",
        lambda n: _gathers_more_than_once(n) and not (_needs_no_gather(n) or _is_unchecked(n)),
        Source.MEASURED,
        since="11.0",
        needs="All axes before the gathered one must have size 1, unless constant indices make it a "
        "Reshape or a Slice",
    ),
    Rule(
        "Gather",
        "Only 1D indices are supported",
        lambda n: busy_axes(n.input_shape(1)[:-1]),
        Source.MEASURED,
        since="11.0",
    ),
    Rule("NonZero", "Input tensor cannot be a constant input", lambda n: n.constants, Source.DOCS),
    at_most_four_axes("ScatterElements ScatterND"),
    Rule(
        "ScatterElements",
        "ScatterElements only supports the 'none' reduction type",
        lambda n: _reduction(n) != "none",
        since="10.0",
    ),
    Rule(
        "ScatterND",
        "Only 'none' reduction is supported",
        lambda n: _reduction(n) != "none",
        Source.DOCS,
        since="10.0",
        until="11.0",
    ),
    Rule(
        "ScatterND",
        "ScatterND does not support the 'mul' reduction type",
        lambda n: _reduction(n) == "mul",
        since="11.0",
    ),
    Rule(
        "ScatterND",
        "Updates tensor should not have more than 1 channel",
        lambda n: _reduction(n) == "add" and not n.constants and aligned(n.input_shape(2))[C] > 1,
        since="11.0",
    ),
    Rule(
        "ScatterElements",
        "Only scatter along width axis is supported",
        lambda n: n.axis(0) != W,
        since="10.0",
    ),
    # The check is the opposite of its message: an index must pick a line or an element.
    Rule(
        "ScatterND",
        "For ScatterND, indices tensor's last dimension must be at most (output_rank - 1)",
        lambda n: aligned(n.input_shape(1))[W] < n.rank - 1,
        since="11.2",
        misses_config_files=True,
        needs="Each index must pick a line or one element",
    ),
    Rule(
        "ScatterND",
        "The constant input 'data' must be a zero tensor",
        lambda n: _reduction(n) != "none" and any(n.values(0)),
        since="11.2",
    ),
    Rule(
        "TopK",
        "TopK is not supported with 'sorted' attribute is set to 0",
        lambda n: not n.attribute("sorted", 1),
        Source.MEASURED,
    ),
    Rule(
        "TopK",
        "Input K for TopK operator is only supported when given as an initializer in the model",
        lambda n: 1 in n.variables,
    ),
    Rule(
        "TopK",
        "TopK axis other than height is not supported",
        lambda n: n.axis(W) != H,
        Source.DOCS,
        until="11.2",
    ),
    Rule(
        "TopK",
        "TopK axis other than width and height is not supported",
        lambda n: n.axis(W) not in {H, W},
        since="11.2",
    ),
)
