"""Holds a board's outputs to those of host emulation, which TI expects them to equal bit for bit."""

import math
from dataclasses import replace

import onnx

from tidl_regress.backends.base import Run
from tidl_regress.compare import MEASURE, Frames, compare
from tidl_regress.graphs.wiring import reads
from tidl_regress.outcome import Kind, Outcome, Stage

ARM_LIMIT = 1e-3
"""Nodes on Arm round their floats otherwise than on x86, which can move a quantised value by a step."""


def held_to_host(board: Run, host: Frames, model: onnx.ModelProto) -> Run:
    """Outputs that agree get the host's stage, so that a defect which both show is not the board's."""
    assert board.placement is not None
    limit = ARM_LIMIT if board.placement.arm else 0.0
    if compare(board.outputs, host).kind(limit) is Kind.OK:
        return replace(board, stage=Stage.HOST, notes=(*board.notes, "the board agrees with host emulation"))
    free = _decided_by_ties(model)
    bound = [{name: data for name, data in frame.items() if name not in free} for frame in host]
    difference = compare(board.outputs, bound) if bound[0] else None
    if difference is None or difference.kind(limit) is Kind.OK:
        note = "the board differs from host emulation only in what follows from TopK's indices"
        return replace(board, notes=(*board.notes, note))
    detail = f"differs from host emulation: {difference.detail}"
    error = difference.error if math.isfinite(difference.error) else None
    return replace(
        board, failure=Outcome(difference.kind(limit), Stage.BOARD, detail, error, limit, measure=MEASURE)
    )


def _decided_by_ties(model: onnx.ModelProto) -> set[str]:
    """TopK may put equal values in any order. These tensors are held to the reference alone."""
    tensors: set[str] = set()
    for node in model.graph.node:
        if tensors.intersection(reads(node)):
            tensors.update(node.output)
        elif node.op_type == "TopK":
            tensors.update(node.output[1:])
    return tensors
