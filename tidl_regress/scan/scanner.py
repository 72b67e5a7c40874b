"""Matches the cases' triggers against a model."""

from collections.abc import Iterable
from dataclasses import replace
from functools import cache

from tidl_regress.catalog import Case, Catalog
from tidl_regress.catalog.evidence import State
from tidl_regress.catalog.header import Symptom
from tidl_regress.errors import UserError
from tidl_regress.graphs.answers import unchanging
from tidl_regress.graphs.nodes import Node, label
from tidl_regress.offload import Prediction, predict
from tidl_regress.offload.layer import Setup
from tidl_regress.offload.preconditions import rejected_options, unloadable
from tidl_regress.options import NAME_LISTS, Config, Options
from tidl_regress.outcome import Flow, Stage
from tidl_regress.scan.arm import arm_groups
from tidl_regress.scan.gate import Gate
from tidl_regress.scan.grading import graded
from tidl_regress.scan.network import Network
from tidl_regress.scan.result import Finding, Level, Scan


class Scanner:
    """One target and one set of compile options, for any number of models."""

    def __init__(
        self, config: Config, catalog: Catalog, ignore: Iterable[str] = (), gate: Gate | None = None
    ) -> None:
        self.config, self._gate = config, gate or Gate()
        flow = config.options.flow
        self.cases = [c for c in catalog.cases.values() if c.header.trigger and flow in c.header.flows]
        self._ignored = {catalog.find(name).id for name in ignore}
        self._broken = tuple(catalog.broken)
        self._status = cache(lambda case: catalog.statuses(case, [(config.target, flow, config.bits)])[0])
        self._catalog = catalog

    def with_options(self, options: Options) -> "Scanner":
        return Scanner(replace(self.config, options=options), self._catalog, self._ignored, self._gate)

    def scan(self, network: Network) -> Scan:
        if self.config.options.optimiser:
            return self._scan(network, imported=network.optimised, unoptimised=network.folded)
        return self._scan(network, imported=network, unoptimised=network)

    @unchanging()
    def _scan(self, network: Network, imported: Network, unoptimised: Network) -> Scan:
        prediction = predict(imported.viewed, self.config)
        refusal, warnings = self._loading(network, prediction)
        warnings += [*network.warnings(imported), *self._unmatched_names(imported)]
        matches: list[Finding] = []
        unchecked = list(self._broken)
        for case in self.cases:
            try:
                # A fault of the optimiser shows in the graph that goes into it.
                nodes = self._suspects(
                    case, unoptimised if is_about_optimiser(case) else imported, prediction
                )
                if nodes and (finding := graded(case, self._status(case), self.config, nodes, prediction)):
                    matches.append(finding)
            except UserError as error:
                warnings.append(f"The broken case {case.id} was not checked: {error}")
                unchecked.append(case.id)
        matches.sort(key=_urgency)
        heeded = [found for found in matches if found.case.id not in self._ignored]
        return Scan(
            network.path,
            self.config,
            findings=tuple(found for found in heeded if found.level is not Level.REMOTE),
            remote=tuple(found for found in heeded if found.level is Level.REMOTE),
            ignored=tuple(found for found in matches if found.case.id in self._ignored),
            prediction=prediction,
            warnings=tuple(warnings),
            refusal=refusal,
            arm=arm_groups(imported, prediction, self.config),
            shortfalls=tuple(self._gate.shortfalls(prediction.placement)),
            unchecked=tuple(name for name in unchecked if name not in self._ignored),
        )

    def _loading(self, network: Network, prediction: Prediction) -> tuple[str | None, list[str]]:
        """Why ONNX Runtime would refuse the compile, if it would, and what to say of it."""
        if self.config.options.flow is not Flow.ONNXRT:
            return None, []
        on_arm_alone = unloadable(network.model, self.config.release)
        too_new = on_arm_alone and unloadable(network.model, self.config.release, prediction.placement.arm)
        if refusal := too_new or rejected_options(Setup.of(self.config)):
            return refusal, [f"Predicted compile error: {refusal}."]
        needs_c7x = f"It is predicted to load only with offload: {on_arm_alone}. `fix` tries a lower opset."
        return None, [needs_c7x] if on_arm_alone else []

    def _suspects(self, case: Case, network: Network, prediction: Prediction) -> list[Node]:
        """A case's code is loaded only for a model that has its operators, on a target where it may apply."""
        candidates = network.nodes(case.header.operators)
        # With a toy, the status is the dearer question, and waits for a match.
        if not candidates or (not case.has_toy and self._status(case).state is State.WORKS):
            return []
        found, header = case.fires_on(candidates, self.config), case.header
        is_in_kernel = header.component == "tidl" and header.stage is Stage.HOST
        if found and (header.trigger == "broad" or header.symptom is Symptom.FALLBACK or is_in_kernel):
            # Arithmetic on constants and shapes does harm only where TIDL takes it.
            found = [
                n for n in found if label(n) not in prediction.reasons or n not in network.computes_constants
            ]
        return found

    def _unmatched_names(self, network: Network) -> Iterable[str]:
        """TI's tools pass over a misspelt name without a word."""
        for option in NAME_LISTS:
            if listed := self.config.options.listed(option):
                nodes = network.nodes(())
                names = {*map(label, nodes), *(value.name for node in nodes for value in node.outputs)}
                names |= {value.name for value in network.viewed.graph.inputs}
                if unknown := [name for name in listed if name not in names]:
                    yield f"{option} names what the model does not have: {', '.join(unknown)}"


def is_about_optimiser(case: Case) -> bool:
    return case.header.component == "onnxruntime" and case.header.optimiser


def _urgency(finding: Finding) -> tuple[bool, bool, bool, int]:
    is_slow_only = finding.symptom is Symptom.FALLBACK
    return finding.level is not Level.LIKELY, not finding.blocks, is_slow_only, len(finding.doubts)
