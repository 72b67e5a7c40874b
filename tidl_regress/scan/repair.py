"""Applies the cases' rewrites, and keeps those that help."""

import copy
import math
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

import onnx
import onnx_ir as ir
from onnx_ir.passes.common import RemoveUnusedNodesPass

from tidl_regress.catalog import Case
from tidl_regress.catalog.header import Symptom
from tidl_regress.destinations import Destinations
from tidl_regress.errors import UserError
from tidl_regress.files import real_path, write_whole
from tidl_regress.graphs.load import errors_about, with_weights
from tidl_regress.graphs.nodes import attribute, input_shape, label, output_shape, variable_inputs
from tidl_regress.graphs.shapes import with_shapes
from tidl_regress.graphs.view import opset
from tidl_regress.options import Config
from tidl_regress.rewrites import CannotRewrite, Rewrite, require
from tidl_regress.rewrites.whole_graph import NO_OPS, fold_constants, fold_graph
from tidl_regress.scan.equivalence import Agreement, agreement
from tidl_regress.scan.network import Network
from tidl_regress.scan.result import Level, Scan
from tidl_regress.scan.scanner import Scanner

ROUNDS = 3
"""One rewrite can open the way for another, as folding does when it makes shapes known."""


@dataclass(frozen=True)
class AppliedRewrite:
    summary: str
    case: str | None = None
    """None for a change to the file as a whole."""
    nodes: tuple[str, ...] = ()
    exact: bool = True


@dataclass(frozen=True)
class Fix:
    output: Path
    before: Scan
    after: Scan
    changes: tuple[AppliedRewrite, ...]
    left: dict[str, str]
    """Why a case's rewrite was not applied, by case."""
    error: float
    """The worst normalised error against the original, on this machine's CPU."""
    macs: tuple[int | None, int | None]
    """Before and after; None where a shape is unknown."""


def repair(network: Network, output: Path, scanner: Scanner, *, inexact: bool = False) -> Fix:
    """Nothing is written unless the exact rewrites reproduce the original's outputs."""
    roots = {case.folder.parent for case in scanner.cases}
    Destinations(models=[network.path], options=scanner.config.options.tidl, cases=roots).file("-o", output)
    with errors_about(network.path):
        original = with_weights(network.model)
    before = scanner.scan(network)
    draft = _Draft(scanner, network, before)

    def measured() -> tuple[onnx.ModelProto, Agreement]:
        touched = {name for change in draft.changes for name in change.nodes}
        probes = [node.outputs[0].name or "" for node in network.viewed.graph if label(node) in touched]
        with errors_about(network.path):
            whole = with_weights(draft.network.model)
            return whole, agreement(original, whole, probes)

    draft.make_loadable()
    draft.improve(exact=True)
    whole, found = measured()
    if found.mismatch:
        cases = ", ".join(dict.fromkeys(change.case for change in draft.changes if change.case)) or "none"
        raise UserError(
            f"{network.path}: nothing was written, since the result differs from the original on CPU "
            f"({found.mismatch.detail}). Rewrites applied (--ignore leaves one out): {cases}."
        )
    if inexact and draft.improve(exact=False):
        whole, found = measured()
    write_whole(output, whole.SerializeToString())
    written = replace(Network.read(real_path(output), {}), path=output)
    after = scanner.scan(written)
    left = {
        finding.case.id: draft.left.get(finding.case.id) or _why_left(rewrite, inexact)
        for finding in after.findings
        if (rewrite := rewrite_of(finding.case))
    }
    return Fix(
        output, before, after, tuple(draft.changes), left, found.worst.error, (macs(network), macs(written))
    )


@dataclass
class _Draft:
    """The model so far. Each step is tried on a copy, and scanned before it is kept."""

    scanner: Scanner
    network: Network
    scan: Scan
    changes: list[AppliedRewrite] = field(default_factory=list)
    left: dict[str, str] = field(default_factory=dict)

    def make_loadable(self) -> None:
        model, release = self.network.model, self.scanner.config.release
        if count := self.network.unstated_shapes:
            self.changes.append(AppliedRewrite(f"Store the shapes of {count} of its tensors."))
        if (old := opset(model)) > release.max_opset:
            # onnx converts only some operators downwards. For the rest, the scan's warning stays.
            with suppress(RuntimeError, onnx.version_converter.ConvertError):
                model = with_shapes(onnx.version_converter.convert_version(model, release.max_opset), {})
                self.changes.append(AppliedRewrite(f"Convert from opset {old} to {release.max_opset}."))
        if model.ir_version > release.max_ir:
            self.changes.append(
                AppliedRewrite(f"Lower the IR version from {model.ir_version} to {release.max_ir}.")
            )
            model = copy.deepcopy(model)
            model.ir_version = release.max_ir
        if model is not self.network.model:
            self.network = Network(self.network.path, model)
            self.scan = self.scanner.scan(self.network)

    def improve(self, *, exact: bool) -> bool:
        """Whether anything changed."""
        at_first = len(self.changes)
        for _ in range(ROUNDS):
            count = len(self.changes)
            for case in [found.case for found in self.scan.matches]:
                self._rewrite(case, exact)
            self._fold()
            if len(self.changes) == count:
                break
        return len(self.changes) > at_first

    def _rewrite(self, case: Case, exact: bool) -> None:
        finding, rewrite = next((f for f in self.scan.matches if f.case is case), None), rewrite_of(case)
        if finding is None or rewrite is None or rewrite.exact != exact:
            return
        trial = replace(self.network)
        declined = apply(case, finding.nodes, trial, self.scanner.config)
        self.left[case.id] = "; ".join(dict.fromkeys(declined.values()))
        if done := tuple(name for name in finding.nodes if name not in declined):
            must_gain = finding.symptom is Symptom.FALLBACK or finding.level is Level.REMOTE
            if objection := self._keep(
                trial, AppliedRewrite(rewrite.summary, case.id, done, exact), must_gain
            ):
                self.left[case.id] = objection

    def _fold(self) -> None:
        """Worth trying with no case behind it: TIDL takes only initializers for constants."""
        on_arm = self.scan.prediction.reasons
        if any(
            not variable_inputs(node) or (label(node) in on_arm and node.op_type in {"Shape", *NO_OPS})
            for node in self.network.viewed.graph
        ):
            trial = replace(self.network)
            fold_graph(trial.viewed.graph)
            self._keep(trial, AppliedRewrite(fold_constants.summary), must_gain=True)

    def _keep(self, trial: Network, change: AppliedRewrite, must_gain: bool) -> str | None:
        """The objection, if it trades one trouble for a worse one, or only aims at speed and gains none."""
        network = rewritten(trial)
        scan = self.scanner.scan(network)
        was, now = _troubles(self.network, self.scan), _troubles(network, scan)
        if now > was:
            return "it would bring on another issue" if now[0] > was[0] else "it would leave more on Arm"
        if must_gain and now == was:
            return "it is predicted to gain nothing"
        self.network, self.scan = network, scan
        self.changes.append(change)
        return None


def rewrite_of(case: Case) -> Rewrite | None:
    found = getattr(case.code, "rewrite", None)
    if found is None or isinstance(found, Rewrite):
        return found
    raise UserError(
        f"{case.folder / 'model.py'}: `rewrite` must be a function marked with @rewrite(exact=...)"
    )


def apply(case: Case, names: Iterable[str], trial: Network, config: Config) -> dict[str, str]:
    """Run a case's rewrite on the named nodes of `trial.viewed`. Returns why it declined any, by node."""
    rewrite, nodes = rewrite_of(case), {label(node): node for node in trial.nodes(case.header.operators)}
    assert rewrite is not None
    declined = {}
    for name in names:
        try:
            require(name in nodes, "the node exists only after ONNX Runtime's optimiser has run")
            # An earlier call may have dealt with this node too.
            if nodes[name].graph is not None and case.suspects([nodes[name]], config):
                rewrite(nodes[name], config)
        except CannotRewrite as reason:
            declined[name] = str(reason)
        except Exception as error:
            where = case.folder / "model.py"
            raise UserError(f"{where}: rewrite of {name}: {type(error).__name__}: {error}") from error
    return declined


def rewritten(trial: Network) -> Network:
    """The network that `trial.viewed` has become, less what is now unused."""
    model, graph = trial.viewed, trial.viewed.graph
    for value in [value for value in graph.inputs if value.is_initializer() and not value.uses()]:
        graph.inputs.remove(value)
    RemoveUnusedNodesPass()(model)
    if model.ir_version < 4:  # where every initializer is an input too
        graph.inputs.extend([value for value in graph.initializers.values() if not value.is_graph_input()])
    with errors_about(trial.path):
        try:
            return Network(trial.path, with_shapes(ir.serde.serialize_model(model), {}))
        except ir.serde.SerdeError as error:
            raise UserError(f"it is not a valid model: {error.__cause__}") from None


def macs(network: Network) -> int | None:
    """Multiply-accumulates in the convolutions and matrix products of one run."""
    total = 0
    for node in network.nodes(["Conv", "ConvTranspose", "Gemm", "MatMul"]):
        x, w, y = input_shape(node, 0), input_shape(node, 1), output_shape(node)
        if not (x and w):
            return None
        if node.op_type in {"Gemm", "MatMul"}:
            total += math.prod(y) * x[0 if attribute(node, "transA") else -1]
        else:
            total += math.prod(y if node.op_type == "Conv" else x) * math.prod(w[1:])
    return total


def _troubles(network: Network, scan: Scan) -> tuple[int, int]:
    """The nodes that block, then the nodes on Arm that have work to do."""
    blocking = {
        *scan.compile_errors,
        *(node for found in scan.findings if found.blocks for node in found.nodes),
    }
    idle = set(map(label, network.nodes(["Identity"])))
    return len(blocking), len(set(scan.prediction.placement.arm) - idle)


def _why_left(rewrite: Rewrite, inexact: bool) -> str:
    return (
        "its trigger still fires"
        if rewrite.exact or inexact
        else "it changes the numbers, so it needs --inexact"
    )
