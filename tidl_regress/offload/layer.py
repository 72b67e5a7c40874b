"""A node, and the compile that it is part of, in the terms that TIDL's importer uses."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import dropwhile
from typing import Any

import onnx_ir as ir

from tidl_regress.errors import UserError
from tidl_regress.graphs import nodes
from tidl_regress.graphs.answers import answered_once
from tidl_regress.graphs.nodes import Node, Shape, Window
from tidl_regress.options import NAME_LISTS, Config
from tidl_regress.outcome import Flow
from tidl_regress.targets.table import Target, numbers

MAX_RANK = 6
MAX_INPUTS, MAX_OUTPUTS = 24, 16
"""What one layer has room for."""
BATCH, C, H, W = -6, -3, -2, -1
"""TIDL right-aligns every shape into six axes, so these hold at any rank."""

_MAX_PARAMETER_SIZE = 512
"""A larger constant is a weight, whose data a prediction never reads."""
_READABLE = {ir.DataType.FLOAT, ir.DataType.INT32, ir.DataType.INT64}


@dataclass(frozen=True)
class Setup(Config):
    """A config, with what is read from its options once for the whole model."""

    @staticmethod
    @answered_once
    def of(config: Config) -> "Setup":
        """A release that the table lacks is replaced by its nearest ancestor in the table."""
        known = next(release for release in config.release.lineage if release.row)
        return Setup(Target(known, config.soc), config.options)

    @cached_property
    def lists(self) -> Mapping[str, frozenset[str]]:
        names = (*NAME_LISTS, "deny_list", "deny_list:layer_type")
        return {name: frozenset(self.options.listed(name)) for name in names}

    @property
    def checks_after_optimising(self) -> bool:
        """So a pass can hide from a check what it is about."""
        return self.options.flow is Flow.TIDLRT and self.release.since("11.2")

    def number(self, name: str) -> int:
        """An option that takes a whole number; 0 if it is not set."""
        given = self.options.tidl.get(name, 0)
        try:
            return int(given)
        except ValueError:
            raise UserError(f"Compile option {name!r} takes a whole number, not {given!r}.") from None

    def advanced(self, name: str) -> int:
        return self.number(f"advanced_options:{name}")

    @cached_property
    def _firmware(self) -> tuple[int, ...]:
        default = self.release.row.get("firmware", self.release.id)
        return numbers(str(self.options.tidl.get("advanced_options:c7x_firmware_version") or default))

    def firmware_since(self, version: str) -> bool:
        return self._firmware >= numbers(version)


@answered_once
def shape_of(value: ir.Value | None) -> Shape:
    """As the importer reads it: a symbolic size is 0, and a missing shape is empty."""
    if (data := stored(value)) is not None:
        return tuple(data.shape.numpy())
    if value is None or value.shape is None:
        return ()
    return nodes.static_shape(value) or tuple(
        size if isinstance(size, int) else 0 for size in value.shape.dims
    )


def stored(value: ir.Value | None) -> ir.TensorProtocol | None:
    """The initializer behind a value, seen through the nodes that quantise and dequantise it."""
    for op_type in ("DequantizeLinear", "QuantizeLinear"):
        if value is not None and (maker := value.producer()) is not None and maker.op_type == op_type:
            value = nodes.input_value(maker)
    return None if value is None else value.const_value


def busy_axes(shape: Shape) -> int:
    return len(shape) - shape.count(1)


def aligned(shape: Shape) -> Shape:
    return (1,) * (MAX_RANK - len(shape)) + shape


@answered_once
def _operands(node: Node) -> tuple[Mapping[int, Shape], Mapping[int, ir.TensorProtocol]]:
    """By position: the shape of each input that is computed at run time, and the data of the others."""
    variables, constants = {}, {}
    for index, value in enumerate(node.inputs):
        if (data := stored(value)) is not None:
            constants[index] = data
        elif value is not None:
            variables[index] = shape_of(value)
    return variables, constants


class Layer:
    """What a rule may ask about a node."""

    def __init__(self, node: Node, setup: Setup) -> None:
        self.node, self.setup = node, setup
        self.variables, self.constants = _operands(node)
        self.shape = self.input_shape(0)
        self.rank = len(self.shape) or 4  # The importer's guess where there is no shape.

    def attribute(self, name: str, default: Any = None) -> Any:
        return nodes.attribute(self.node, name, default)

    def input_shape(self, index: int) -> Shape:
        if index in self.variables:
            return self.variables[index]
        return shape_of(nodes.input_value(self.node, index))

    def values(self, index: int, attribute: str = "") -> tuple[Any, ...]:
        """A parameter: a small constant input or, in older opsets, an attribute. Empty if it is neither."""
        if index in self.constants and self.constants[index].size <= _MAX_PARAMETER_SIZE:
            return tuple(self.constants[index].numpy().ravel().tolist())
        given = self.attribute(attribute, ())
        return given if isinstance(given, tuple) else (given,)

    @property
    def plain_constants(self) -> dict[int, ir.TensorProtocol]:
        """Those that are not dequantised first."""
        return {at: data for at, data in self.constants.items() if nodes.producer(self.node, at) is None}

    @property
    def unreadable_constants(self) -> list[int]:
        """The positions of those whose type the importer cannot read, such as float16."""
        return [at for at, data in self.plain_constants.items() if data.dtype not in _READABLE]

    @property
    def missing_parameter(self) -> int:
        """The position of the first input after the data that is not a readable constant; 0 for none."""
        return min(filter(None, [*self.variables, *self.unreadable_constants]), default=0)

    def from_end(self, axis: int) -> int:
        return axis - self.rank if axis >= 0 else axis

    def axis(self, default: int) -> int:
        """The `axis` attribute, to compare with C, H and W."""
        return self.from_end(self.attribute("axis", default))

    @property
    def window(self) -> Window:
        return nodes.window(self.node)

    @property
    def plane_pads(self) -> Shape:
        """For each axis of the window, the larger of its two pads."""
        pads, count = self.window.pads, len(self.window.kernel)
        return tuple(map(max, pads[:count], pads[count:]))

    @property
    def output_shape(self) -> Shape:
        return shape_of(self.node.outputs[0])

    @property
    def trimmed_rank(self) -> int:
        """The rank of the first variable input without its leading 1s: TI's "non-singleton dimensions"."""
        return len(list(dropwhile(lambda size: size == 1, next(iter(self.variables.values()), ()))))

    def __getitem__(self, field: str) -> object:
        """The fields of a rule's message."""
        match field:
            case "op":
                return self.node.op_type
            case "name":
                return nodes.label(self.node)
            case "kernel" | "strides" | "dilations":
                return "x".join(map(str, getattr(self.window, field)[:2]))
            case _:
                return getattr(self, field)
