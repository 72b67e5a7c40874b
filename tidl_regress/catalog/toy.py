"""Builds a case's toy and its healthy twin."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from functools import cached_property, lru_cache, partial
from typing import TYPE_CHECKING, Any

import numpy as np
import onnx

from tidl_regress.catalog import Case
from tidl_regress.catalog.header import ALL_SOCS, EVERY_SOC
from tidl_regress.catalog.observations import Observation
from tidl_regress.catalog.variant import Variant
from tidl_regress.compare import Array, Frames
from tidl_regress.errors import UserError
from tidl_regress.graphs.cpu import run_on_cpu, seeded_inputs
from tidl_regress.graphs.nodes import label
from tidl_regress.graphs.view import view
from tidl_regress.job import Job
from tidl_regress.offload import predict
from tidl_regress.offload.alike import first_alike
from tidl_regress.options import Config
from tidl_regress.outcome import Flow
from tidl_regress.targets import NEWEST, RELEASES, SOCS, Target

if TYPE_CHECKING:
    import onnx_ir as ir


@dataclass(frozen=True, eq=False)
class Toy:
    case: Case
    variant: Variant
    flow: Flow = Flow.ONNXRT
    is_twin: bool = False
    overrides: Mapping[str, Any] = field(default_factory=dict)
    """Parameters laid over the variant's."""
    _placed: dict[Target, Collection[str]] = field(default_factory=dict, init=False, repr=False)
    _offloaded: dict[Target, bool | None] = field(default_factory=dict, init=False, repr=False)

    @cached_property
    def twin(self) -> Toy:
        return Toy(self.case, self.variant, self.flow, True, self.overrides)

    @property
    def params(self) -> dict[str, Any]:
        healthy = {**self.case.code.TWIN, **self.variant.twin} if self.is_twin else {}
        return {**self.variant.params, **self.overrides, **healthy}

    @cached_property
    def model(self) -> onnx.ModelProto:
        model = self._attempt("toy", self.case.code.toy, **self.params)
        if not isinstance(model, onnx.ModelProto):
            raise UserError(f"{self.case.folder / 'model.py'}: toy() must return an ONNX model")
        return model

    @cached_property
    def viewed(self) -> ir.Model:
        return view(self.model)

    @property
    def graph(self) -> ir.Graph:
        return self.viewed.graph

    @cached_property
    def job(self) -> Job:
        make = getattr(self.case.code, "inputs", None)
        inputs = self._attempt("inputs", seeded_inputs, self.model, make and partial(make, **self.params))
        options = self.variant.options_in(self.flow)
        if self.is_twin and (healthy := getattr(self.case.code, "TWIN_OPTIONS", None)):
            options = options.updated(healthy)
        return Job(self.model, inputs, options)

    @property
    def states_right_values(self) -> bool:
        return hasattr(self.case.code, "right_values")

    @cached_property
    def reference(self) -> Frames:
        if self.states_right_values:
            return [self._attempt("right_values", self._stated, frame) for frame in self.job.inputs]
        computed: Frames = self._attempt(
            "running the toy on the CPU", run_on_cpu, self.model, self.job.inputs
        )
        return computed

    def triggered(self, target: Target) -> frozenset[str]:
        return frozenset(map(label, self.case.suspects(self.graph, Config(target, self.job.options))))

    def is_offloaded(self, target: Target) -> bool | None:
        """Whether the offload rules take all of its suspects, or none. None where it is neither."""
        if target not in self._offloaded:
            taken = {name in self._on_c7x(target) for name in self.triggered(target)}
            self._offloaded[target] = taken.pop() if len(taken) == 1 else None
        return self._offloaded[target]

    def is_on_arm(self, target: Target) -> bool:
        """Whether they take none of its suspects. The trigger is not asked if they take every node."""
        return len(self._on_c7x(target)) < len(self.graph) and self.is_offloaded(target) is False

    def _on_c7x(self, target: Target) -> Collection[str]:
        if (alike := Target(first_alike(target.release), target.soc)) not in self._placed:
            prediction = predict(self.viewed, Config(alike, self.job.options), with_assumptions=False)
            self._placed[alike] = prediction.placement.offloaded
        return self._placed[alike]

    @property
    def observations(self) -> list[Observation]:
        """Stale ones too."""
        slot = (self.variant.name, self.flow, self.is_twin)
        return [seen for seen in self.case.observations if seen.slot[:3] == slot]

    def _stated(self, frame: Mapping[str, Array]) -> dict[str, Array]:
        values = self.case.code.right_values(**frame, **self.params)
        return {output.name: np.asarray(values[output.name]) for output in self.model.graph.output}

    def _attempt(self, what: str, function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
        try:
            return function(*args, **kwargs)
        except (Exception, SystemExit) as error:
            raise UserError(
                f"{self.case.folder / 'model.py'}: {what}: {type(error).__name__}: {error}"
            ) from error


@lru_cache(maxsize=64)
def toy_of(case: Case, variant: str, flow: Flow) -> Toy:
    """Built once for all the targets that run it."""
    return Toy(case, next(each for each in case.variants if each.name == variant), flow)


def home_target(case: Case, variant: Variant) -> Target:
    """A target that the case is about: the first that a report of the failure names.

    Where that release does not serve the SoC, it is the first descendant that does.
    """
    failing = [
        report
        for report in case.header.reports
        if report.says == "fails" and (not report.variants or variant.name in report.variants)
    ]
    releases = [
        min(report.covered, key=lambda release: release.order) for report in failing if report.covered
    ]
    confined = variant.socs if variant.socs != EVERY_SOC else ()
    socs = [*confined, *(soc for report in failing for soc in report.socs if soc != ALL_SOCS)]
    named = releases[0] if releases else NEWEST
    soc = socs[0] if socs else "am68a" if "am68a" in named.served else named.served[0]
    serving = sorted((each for each in RELEASES.values() if soc in each.served), key=lambda each: each.order)
    heirs = [release for release in serving if named in release.lineage]
    return Target(heirs[0] if heirs else (serving or [named])[-1], SOCS[soc])


def is_current(case: Case, seen: Observation) -> bool:
    """Whether an observation is of the toy as it is built today."""
    if not case.has_toy or seen.variant not in {variant.name for variant in case.variants}:
        return False
    toy = toy_of(case, seen.variant, seen.flow)
    return seen.digest == (toy.twin if seen.twin else toy).job.digest
