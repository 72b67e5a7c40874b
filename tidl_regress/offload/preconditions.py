"""What stops a compile under ONNX Runtime before TIDL has looked at any node."""

from collections.abc import Iterable

import onnx

from tidl_regress.graphs.view import opset
from tidl_regress.offload.kernels import without_kernel
from tidl_regress.offload.layer import Setup
from tidl_regress.offload.partition import MAX_SUBGRAPHS
from tidl_regress.targets import Release


def unloadable(model: onnx.ModelProto, release: Release, on_arm: Iterable[str] | None = None) -> str | None:
    """Why the release's runtime cannot load the model, if it cannot. Only nodes on Arm need its kernels."""
    if model.ir_version > release.max_ir:
        return f"Unsupported model IR version: {model.ir_version}, max supported IR version: {release.max_ir}"
    if opset(model) > release.max_opset:
        return f"Opset {opset(model)} is too new: {release} loads models up to opset {release.max_opset}"
    outermost = (node.name or node.output[0] for node in model.graph.node)
    spared = set() if on_arm is None else set(outermost).difference(on_arm)
    for node, kernel in without_kernel(model, release).items():
        if node not in spared:
            return f"ONNX Runtime {release.runtime} has no kernel for {kernel}, which {node} needs on Arm"
    return None


def rejected_options(setup: Setup) -> str | None:
    if setup.number("max_num_subgraphs") > MAX_SUBGRAPHS:
        return f"max_num_subgraphs cannot be more than {MAX_SUBGRAPHS}"
    denies = any(entries for name, entries in setup.lists.items() if name.startswith("deny_list"))
    if denies and setup.lists["allow_list:layer_name"] and setup.release.since("9.0"):
        return "an allow list and a deny list cannot be given together"
    return None
