"""How the rest of a log bears on a case: its release, SoC, stage, flow and operators."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from tidl_regress.logs.facts import Phase
from tidl_regress.logs.pasted import Log
from tidl_regress.triage.index import Clue, Index, IndexedCase

FLOW_MARKS = {
    "onnxrt": (
        "Final number of subgraphs",
        "Subgraph Information Summary",
        "libtidl_onnxrt_EP",
        "onnxruntime",
    ),
    "tflite": ("nodes delegated out of", "tidlDelegate", "tflite", "TFLite"),
    "tidlrt": ("TIDL Network File", "tidl_model_import.out", "PC_dsp_test_dl_algo.out s:"),
    "tvm": ("Relay IR", "tvm", "TVM"),
}
OPERATOR = r"type (?:(?<=layer type )(?:for ONNX op type )?-+ |(?<=, Op type ))([A-Za-z]+)"
"""It starts with a literal, which is much faster to search for."""
NODE_LIST_MARKS = ("Supported TIDL layer type", "Layers type supported by TIDL")
LAYER = r"\| TIDL_(\w+)Layer \| [1-9]"
"""A row of the optimisation summary, which needs no debug_level, for a layer that the model had before it."""
LAYER_OPERATORS = {
    "BatchNorm": ["BatchNormalization"],
    "CLip": ["Clip"],
    "Deconv2D": ["ConvTranspose"],
    "EltWise": ["Add", "Mul"],
    "InnerProduct": ["Gemm", "MatMul"],
    "InstanceNorm": ["InstanceNormalization"],
    "LayerNorm": ["LayerNormalization"],
    "Pooling": ["AveragePool", "GlobalAveragePool", "MaxPool"],
    "SoftMax": ["Softmax"],
}
"""What a layer may have been. Any other is taken to have its operator's name."""
PLACE = r"(tidl_\w+\.cpp, [0-9]+)\]"
SOC_STEMS = ("am6", "tda", "j7")
# An X ends the chip's name in a board's part number, as in J721EXSOMXEVM.
SOC_REST = "[0-9a-wyz]+"


@dataclass(frozen=True)
class Context:
    release: str | None
    """One that the table has."""
    soc: str | None
    flows: set[str]
    operators: set[str]
    lists_nodes: bool
    layers: dict[str, str]
    """By each operator that they may have been."""
    places: set[str]
    """The files and lines of TI's source that its messages name."""

    @classmethod
    def of(cls, log: Log, index: Index, release: str | None, soc: str | None) -> "Context":
        return cls(
            release and max((known for known in index.releases if known <= release), default=None),
            soc or _only_soc(log, index.socs),
            {flow for flow, marks in FLOW_MARKS.items() if any(mark in log for mark in marks)},
            set(re.findall(OPERATOR, log.flat)),
            any(mark in log for mark in NODE_LIST_MARKS),
            {op: name for name in re.findall(LAYER, log.flat) for op in LAYER_OPERATORS.get(name, [name])},
            set(re.findall(PLACE, log.flat)),
        )

    def points_to(self, entry: IndexedCase) -> bool:
        """Only from debug_level 1 does a log name the operators that it offloads."""
        if self.shared_place(entry):
            return True
        if self.lists_nodes and entry.operators:
            return not self.operators.isdisjoint(entry.operators)
        return self.release in entry.reported_on or self.release in entry.stops

    def shared_place(self, entry: IndexedCase) -> str | None:
        """Where both the log and the case's toy failed. Lines move, so it holds for one release only."""
        return min(self.places.intersection(entry.stops.get(self.release or "", ())), default=None)

    def support(self, entry: IndexedCase) -> list[str]:
        """What speaks for a case."""
        named = [name for name in (self.release, self.soc) if name in entry.reported_on]
        said = [f"It was reported on {name}." for name in named]
        if self.release in entry.stops and self.release not in named:
            said.append(f"Its toy was seen to fail on {self.release}.")
        if place := self.shared_place(entry):
            said.append(f"Its toy fails at the same place: {place}.")
        has = [name for name in entry.operators if name in self.operators]
        if not self.lists_nodes:
            has += [f"a TIDL_{self.layers[name]}Layer" for name in entry.operators if name in self.layers]
        return said + [f"The model has {name}." for name in has[:1]]

    def doubts(self, entry: IndexedCase, clue: Clue, step: Phase | None) -> Iterator[str]:
        """What speaks against it, given the step in which the line was printed."""
        if self.release in entry.fixed_in:
            yield f"It is reported as fixed by {self.release}."
        if self.soc and entry.confined_to and self.soc not in entry.confined_to:
            yield f"It is known only on {', '.join(entry.confined_to)}."
        # Most sources use ONNX Runtime, so only a case that lacks that flow is confined to its own.
        if self.flows and "onnxrt" not in entry.flows and self.flows.isdisjoint(entry.flows):
            yield f"It is known only in the {', '.join(entry.flows)} flow."
        if step and clue.stage != "any" and step.is_compile != (clue.stage == "compile"):
            yield f"It shows only during {clue.stage}."


def _only_soc(log: Log, socs: Mapping[str, str]) -> str | None:
    lower = log.flat.lower()
    named = {socs.get(name) for stem in SOC_STEMS for name in re.findall(stem + SOC_REST, lower)} - {None}
    return named.pop() if len(named) == 1 else None
