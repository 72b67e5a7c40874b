"""Takes out of a sketch all that is its owner's: names, weights, activations and notes."""

import re
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from enum import IntEnum
from typing import Any

import numpy as np
import onnx

from tidl_regress.compare import Frames
from tidl_regress.graphs.cpu import seeded_inputs
from tidl_regress.graphs.names import rename
from tidl_regress.graphs.wiring import all_graphs
from tidl_regress.reduce.sketch import Candidate, Sketch, finish
from tidl_regress.reduce.weights import replace_weights, similar

_NOTES = {
    "denotation",
    "device_configurations",
    "dim_param",
    "doc_string",
    "metadata_props",
    "overload",
    "quantization_annotation",
}


class Names(IntEnum):
    SHORT = 0
    SAME_LENGTH = 1
    REAL = 2


class Values(IntEnum):
    RANDOM = 0
    SIMILAR = 1
    """Random, but of the real ones' sign and order of magnitude. Plain numbers such as 0 and 6 stay."""
    REAL_WEIGHTS = 2
    REAL = 3
    """The inputs too, which are the real model's activations."""


@dataclass(frozen=True)
class Disguise:
    names: Names = Names.SHORT
    values: Values = Values.RANDOM

    @classmethod
    def none(cls) -> "Disguise":
        return cls(Names.REAL, Values.REAL)

    @property
    def is_private(self) -> bool:
        return self.names < Names.REAL and self.values < Values.REAL_WEIGHTS

    def toy(self, sketch: Sketch) -> Candidate:
        model = sketch.model()
        _clear_notes(model)
        if self.values < Values.REAL_WEIGHTS:
            replace_weights(model, like_real=self.values is Values.SIMILAR)
        inputs = self._inputs(sketch, model)
        if self.names is Names.REAL:
            return finish(model, inputs)
        new = _new_names(model, sketch.real_names, keep_length=self.names is Names.SAME_LENGTH)
        rename(model, new.__getitem__)
        model.graph.name = "toy"
        return finish(model, [{new[name]: data for name, data in frame.items()} for frame in inputs], new)

    def _inputs(self, sketch: Sketch, model: onnx.ModelProto) -> Frames:
        if self.values is Values.REAL:
            return sketch.frames
        if self.values is Values.RANDOM:
            return seeded_inputs(model, count=sketch.frame_count)
        rng = np.random.RandomState(0)
        stacks = {name: similar(data, rng) for name, data in sketch.feeds.items()}
        return [{name: data[at, ...] for name, data in stacks.items()} for at in range(sketch.frame_count)]


def _clear_notes(message: Any) -> None:
    """At any depth, with any field that this version of onnx does not know."""
    message.DiscardUnknownFields()
    if isinstance(message, onnx.AttributeProto) and message.HasField("t"):
        message.t.ClearField("name")
    for field in message.DESCRIPTOR.fields:
        if field.name in _NOTES:
            message.ClearField(field.name)
        elif field.message_type and field.is_repeated:
            for part in getattr(message, field.name):
                _clear_notes(part)
        elif field.message_type and message.HasField(field.name):
            _clear_notes(getattr(message, field.name))


def _new_names(model: onnx.ModelProto, real: Collection[str], *, keep_length: bool) -> dict[str, str]:
    """x for inputs, y for outputs, w for weights, n for nodes and t for the rest, each with a number."""
    graph, graphs = model.graph, list(all_graphs(model.graph))
    letters = dict.fromkeys((node.name for body in graphs for node in body.node), "n")
    rename(model, lambda name: letters.setdefault(name, "t") and name)
    letters |= dict.fromkeys((value.name for value in graph.output), "y")
    letters |= dict.fromkeys((value.name for value in graph.input), "x")
    letters |= dict.fromkeys((tensor.name for body in graphs for tensor in body.initializer), "w")
    gap = ""
    while any(re.fullmatch(rf"[ntwxy]{gap}\d+", name) for name in real):
        gap += "_"
    counts: Counter[str] = Counter()
    names = {}
    for name, letter in letters.items():
        if name:
            names[name] = f"{letter}{gap}{counts[letter]}".ljust(
                len(name.encode()) if keep_length else 0, "_"
            )
            counts[letter] += 1
    return names
