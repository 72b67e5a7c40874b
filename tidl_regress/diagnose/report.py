"""A diagnosis in words, for a terminal or a page, and as JSON."""

import math
import re
import textwrap
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from tidl_regress.diagnose.advice import Advice
from tidl_regress.diagnose.diagnosis import Conclusion, Defect, Diagnosis
from tidl_regress.harness.layers import TracedLayer
from tidl_regress.options import NAME_LISTS
from tidl_regress.outcome import Kind, Origin
from tidl_regress.text import columns, counted, some
from tidl_regress.triage import Index, Triage, render, triage

WIDTH = 110
MOST_LAYERS = 6
MOST_CASES = 3

ReduceCommand = Callable[[Sequence[str], int], str]
"""The command that reduces this model at a bit width, from these nodes."""


class Verbatim(NamedTuple):
    lines: Sequence[str]


class Table(NamedTuple):
    heads: Sequence[str]
    rows: Sequence[Sequence[str]]


Block = str | Verbatim | Table
"""Text is a paragraph. If it is indented, it belongs to the one before."""


def as_lines(blocks: Iterable[Block]) -> Iterator[str]:
    for block in blocks:
        if isinstance(block, Verbatim):
            yield from block.lines
        elif isinstance(block, Table):
            yield from (f"  {line}" for line in columns([block.heads, *block.rows]))
        elif block.startswith(" "):
            yield from textwrap.wrap(
                block, WIDTH, subsequent_indent="  ", break_long_words=False, break_on_hyphens=False
            )
        else:
            yield block


def headline(diagnosis: Diagnosis) -> str:
    faulty = counted(len(diagnosis.defects), "layer") if diagnosis.defects else "no layer that was traced"
    harmless = " On these inputs the outputs are still within the limit." * (
        diagnosis.given.outcome.kind is Kind.OK
    )
    return {
        Conclusion.HEALTHY: "Healthy: the outputs are within the limit.",
        Conclusion.DEFECT: f"A defect, in {faulty}.{harmless}",
        Conclusion.QUANTISATION: "Quantisation: the outputs lose too much to rounding.",
        Conclusion.FAILED: "The C7x gave no outputs to look into.",
    }[diagnosis.conclusion]


def summary(diagnosis: Diagnosis, model: str) -> list[str]:
    given, origin = diagnosis.given, diagnosis.given.runner.backend.origin
    limit = f"; the limit is {given.outcome.limit:g}" if given.outcome.limit else ""
    return [
        f"{model} on {given.target}, {given.options.bits} bits: {given.outcome}{limit}",
        f"It took {counted(diagnosis.compiles, 'compile')}. " * origin.runs_tidl + origin.scope,
    ]


def findings(diagnosis: Diagnosis, reduce: ReduceCommand, index: Callable[[], Index]) -> Iterator[Block]:
    given = diagnosis.given
    if diagnosis.conclusion is Conclusion.FAILED:
        if given.outcome.kind is not Kind.FALLBACK and given.runner.backend.origin.runs_tidl:
            yield Verbatim([*render.as_lines("The log", _triaged(diagnosis, index()))])
            yield from ("", "To get a toy:", Verbatim([f"  {reduce((), given.options.bits)}"]))
        else:
            yield "`tidl-regress scan` says which nodes are refused, and why."
    elif diagnosis.conclusion is Conclusion.DEFECT:
        yield from _defects(diagnosis, reduce)
    elif diagnosis.losses:
        yield from _losses(diagnosis)
    yield from (f"Note: {note}" for note in (*given.run.notes, *diagnosis.notes))


def _defects(diagnosis: Diagnosis, reduce: ReduceCommand) -> Iterator[Block]:
    """Layers with one cause share a block."""
    groups: dict[object, list[Defect]] = {}
    for defect in diagnosis.defects:
        causes = [each.case.id for each in defect.cases if each.is_close]
        groups.setdefault(tuple(causes or (node.op_type for node in defect.layer.nodes)), []).append(defect)
    for group in groups.values():
        for defect in group:
            layer, width = defect.layer, "in float" if defect.bits == 32 else f"at {defect.bits} bits"
            rounding = f"; rounding is predicted to give {layer.healthy:.2g}" * (defect.bits != 32)
            yield some(layer.titles, MOST_LAYERS)
            yield f"  its own error {width}: {layer.own and layer.own.detail}{rounding}"
            if defect.neighbours:
                yield f"  it may have been misled by {some(defect.neighbours, MOST_LAYERS)}"
        for each in group[0].cases[:MOST_CASES]:
            yield str(each)
            prose = re.sub(r"```.*?```", "", each.case.sections["What to do"], flags=re.S)
            yield f"  Way out: {' '.join(prose.split())}"
        if not group[0].is_known:
            doubt = "That is only a lead" if group[0].cases else "It matches no known case"
            yield f"{doubt}, so the defect may be new. To get a toy that you can share:"
            yield Verbatim([f"  {reduce(group[0].suspects, group[0].bits)}"])
        yield ""
    if not groups:
        yield from ("To find it by search:", Verbatim([f"  {reduce((), diagnosis.given.options.bits)}"]))
    elif diagnosis.given.options.bits != 32:
        yield "A defect upsets the calibration of the layers after it. Diagnose again once it is gone."


def _losses(diagnosis: Diagnosis) -> Iterator[Block]:
    rows = [
        [f"{loss.effect:.2g}", loss.layer.tensor, " + ".join(n.op_type for n in loss.layer.nodes), loss.cause]
        for loss in diagnosis.losses[:MOST_LAYERS]
    ]
    yield "These layers lose the most. Each alone gives the outputs this error; together, some of it cancels."
    yield Table(["Error", "Tensor", "Layer", "Cause"], rows)
    for advice in diagnosis.advice:
        yield from ("", _prospect(advice, diagnosis.given.runner.backend.origin))
        yield Verbatim([f"  compile_options[{name!a}] = {value!a}" for name, value in advice.options.items()])
        if advice.compiled and advice.compiled.kind is Kind.OK and _has_options_and_lists(advice):
            yield "The lists cost time and the other options do not. It is worth a compile without the lists."
    if not diagnosis.advice:
        yield from ("", "No 16-bit list or calibration option is predicted to meet the limit.")
        yield "Give outputs of unlike ranges a tensor each, calibrate on real inputs, or raise --limit."


def _has_options_and_lists(advice: Advice) -> bool:
    return {name in NAME_LISTS for name in advice.options} == {True, False}


def _prospect(advice: Advice, origin: Origin) -> str:
    cost = f"with {advice.wide_macs:.0%} of the MACs at 16 bits:"
    if not (tried := advice.compiled):
        return f"This is predicted to meet the limit (error {advice.predicted:.2g}; not compiled), {cost}"
    if tried.kind is Kind.OK:
        return f"This meets the limit (error {tried.error:.2g}, {origin.label}), {cost}"
    return f"This was tried and does NOT meet the limit ({origin.tells(tried)}), {cost}"


def as_json(
    diagnosis: Diagnosis, model: str, reduce: ReduceCommand, index: Callable[[], Index]
) -> dict[str, Any]:
    given, origin = diagnosis.given, diagnosis.given.runner.backend.origin
    has_log = given.run.failure and origin.runs_tidl
    return {
        "model": model,
        "sdk": given.target.release.id,
        "soc": given.target.soc.name,
        "bits": given.options.bits,
        "backend": origin,
        "basis": origin.basis,
        "conclusion": diagnosis.conclusion,
        "compiles": diagnosis.compiles,
        "outcome": {
            name: getattr(given.outcome, name) for name in ("kind", "stage", "detail", "error", "limit")
        },
        "defects": [
            {
                **_layer(defect.layer),
                "bits": defect.bits,
                "neighbours": defect.neighbours,
                "matches": [each.case.id for each in defect.cases if each.is_close],
                "resembles": [each.case.id for each in defect.cases if not each.is_close],
                "reduce": reduce(defect.suspects, defect.bits),
            }
            for defect in diagnosis.defects
        ],
        "losses": [
            {"tensor": loss.layer.tensor, "effect": _finite(loss.effect), "cause": loss.cause}
            for loss in diagnosis.losses
        ],
        "advice": [
            {
                "options": advice.options,
                "predicted_error": advice.predicted,
                "share_of_macs_at_16_bits": advice.wide_macs,
                "compiled": advice.compiled
                and {"kind": advice.compiled.kind, "error": advice.compiled.error},
            }
            for advice in diagnosis.advice
        ],
        "layers": [*map(_layer, given.layers)],
        "triage": render.as_json("log", _triaged(diagnosis, index())) if has_log else None,
        "notes": [*given.run.notes, *diagnosis.notes],
    }


def _triaged(diagnosis: Diagnosis, index: Index) -> Triage:
    given = diagnosis.given
    return triage(given.run.log, index, release=given.target.release.id, soc=given.target.soc.name)


def _layer(layer: TracedLayer) -> dict[str, Any]:
    return {
        "tensor": layer.tensor,
        "nodes": layer.names,
        "own_error": _finite(layer.error) if layer.own else None,
        "inherited_error": _finite(layer.inherited),
        "predicted_healthy_error": _finite(layer.healthy),
        "detail": layer.own.detail if layer.own else "its inputs are not fit to run it on",
    }


def _finite(error: float | None) -> float | None:
    return error if error is not None and math.isfinite(error) else None
