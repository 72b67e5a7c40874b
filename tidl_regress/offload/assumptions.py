"""Says where a prediction rests on something other than a source for its own release."""

from collections.abc import Collection, Iterator

from tidl_regress.offload.layer import Layer, Setup
from tidl_regress.offload.operators import OPERATORS, UNCHECKED_SINCE
from tidl_regress.offload.preconditions import rejected_options
from tidl_regress.offload.rule import Rule, within
from tidl_regress.offload.rules.layout import leaves_fill_unset
from tidl_regress.targets import Release

# Since, until, and the neighbour that stands in.
_RULES_BORROWED = (
    (None, "8.6", "8.6"),
    ("11.1", "11.2", "11_00_08_00"),
    ("11_02_13_00", "11_02_16_00", "11_02_12_00"),
    ("11_02_16_00", None, "the latest importer source, whose release is not known,"),
)
_PARTITIONING_BORROWED = (("10.0", "11.0", "9.2"), ("11.0", "11.2", "11_02_04_00"))

_UNINITIALISED = "rests on a variable that the importer does not initialise"
_DOUBTS = (
    Rule(
        "Pad",
        f"The place of an edge or reflect Pad without a constant_value {_UNINITIALISED}. "
        "A source build left it on Arm.",
        leaves_fill_unset,
        since="11.2",
        until="11_02_12_00",
    ),
    Rule(
        "ConvTranspose",
        f"The place of a ConvTranspose without pads {_UNINITIALISED}. "
        "ONNX's default is assumed, but a source build left it on Arm. State the pads.",
        lambda n: (
            n.attribute("auto_pad", "NOTSET") == "NOTSET"
            and not (n.attribute("pads") or n.attribute("output_shape"))
        ),
        since="11.2",
    ),
    Rule(
        "Gather LayerNormalization",
        f"The place of a {{op}} without an axis {_UNINITIALISED}. ONNX's default is assumed, "
        "but a source build crashed on such a Gather and left a LayerNormalization on Arm. State the axis.",
        lambda n: n.attribute("axis") is None,
        since="11.2",
    ),
)
_DOUBTS_IF_OFFLOADED = (
    Rule(
        " ".join(UNCHECKED_SINCE),
        "{op} is accepted unchecked, to fold into its neighbours. If it cannot, the compile may fail.",
        lambda n: True,
        until="10.0",
    ),
    Rule(
        " ".join(OPERATORS.keys() - {"DequantizeLinear", "QuantizeLinear"} | {"Identity"}),
        "{op} on constants alone is accepted unchecked, and the compile may fail on it. Fold it first.",
        lambda n: not n.variables,
        since="11.2",
    ),
)
_DOUBTS_IF_REFUSED = (
    Rule(
        "ReduceMax ScatterElements Squeeze Sub Sum",
        "No source says whether {op} is offloaded before 9.2; it is assumed not to be.",
        lambda n: True,
        until="9.2",
    ),
)


def assumptions(asked: Release, setup: Setup, is_cut: bool) -> Iterator[str]:
    """Those that bear on every node. `is_cut`: partitioning had a say in the result."""
    release = setup.release
    if asked != release:
        yield f"{asked} is not in the table; it is predicted like {release}."
    for since, until, neighbour in _RULES_BORROWED:
        if within(release, since, until):
            yield f"No source gives the offload rules of {release}; those of {neighbour} are assumed."
    for since, until, neighbour in _PARTITIONING_BORROWED if is_cut else ():
        if within(release, since, until):
            yield f"No source says how {release} cuts subgraphs; it is assumed to do so like {neighbour}."
    if setup.options.tidl.get("object_detection:meta_layers_names_list"):
        yield "The meta-architecture file is not read. TIDL offloads every node behind its heads."
    if rejection := rejected_options(setup):
        yield f"TIDL would stop at these options before it placed any node: {rejection}."


def doubts(
    setup: Setup, offloaded: Collection[Layer], refused: Collection[Layer]
) -> Iterator[tuple[Layer, str]]:
    """The assumptions about single nodes. `offloaded` leaves out the members of patterns."""
    for rules, layers in (
        (_DOUBTS, [*offloaded, *refused]),
        (_DOUBTS_IF_OFFLOADED, offloaded),
        (_DOUBTS_IF_REFUSED, refused),
    ):
        for doubt in (rule for rule in rules if rule.holds_for(setup.target, setup.bits)):
            operators = set(doubt.operators.split())
            doubted = (layer for layer in layers if layer.node.op_type in operators and doubt.refuses(layer))
            yield from ((layer, doubt.message.format_map(layer)) for layer in doubted)
