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
OPERATOR = r"layer type (?:for ONNX op type )?-+ ([A-Za-z]+)"
NODE_LIST_MARKS = ("Supported TIDL layer type", "Layers type supported by TIDL")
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

    @classmethod
    def of(cls, log: Log, index: Index, release: str | None, soc: str | None) -> "Context":
        return cls(
            release and max((known for known in index.releases if known <= release), default=None),
            soc or _only_soc(log, index.socs),
            {flow for flow, marks in FLOW_MARKS.items() if any(mark in log.flat for mark in marks)},
            set(re.findall(OPERATOR, log.flat)),
            any(mark in log.flat for mark in NODE_LIST_MARKS),
        )

    def points_to(self, entry: IndexedCase) -> bool:
        """Only from debug_level 1 does a log name the operators that it offloads."""
        if self.lists_nodes and entry.operators:
            return not self.operators.isdisjoint(entry.operators)
        return self.release in entry.reported_on

    def support(self, entry: IndexedCase) -> list[str]:
        """What speaks for a case."""
        named = [name for name in (self.release, self.soc) if name in entry.reported_on]
        return [
            *(f"It was reported on {name}." for name in named),
            *[f"The model has {name}." for name in entry.operators if name in self.operators][:1],
        ]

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
