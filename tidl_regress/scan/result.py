"""What a scan finds."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path
from typing import Any

from tidl_regress.catalog import Case
from tidl_regress.catalog.header import Symptom
from tidl_regress.offload import Prediction
from tidl_regress.options import Config
from tidl_regress.outcome import Basis, Kind, Origin, Outcome


class Level(StrEnum):
    LIKELY = "likely"
    POSSIBLE = "possible"
    REMOTE = "remote"
    """The trigger fires, and too little ties the evidence to this model and target to call it a finding."""


@dataclass(frozen=True)
class Finding:
    case: Case
    level: Level
    nodes: tuple[str, ...]
    symptom: Symptom
    basis: Basis
    evidence: str
    """Where the case was seen. It opens with its basis."""
    inferred: bool
    """The evidence is not from this very release and SoC."""
    doubts: tuple[str, ...]
    """Why it is not likely."""

    @property
    def blocks(self) -> bool:
        """A likely defect, or a limit that will end the compile."""
        is_fatal = self.symptom in {Symptom.COMPILE_ERROR, Symptom.CRASH}
        return self.level is Level.LIKELY and (self.case.header.kind == "defect" or is_fatal)

    def as_json(self) -> dict[str, Any]:
        return {
            "case": self.case.id,
            "aliases": self.case.header.aliases,
            "level": self.level,
            "nodes": list(self.nodes),
            "title": self.case.title,
            "kind": self.case.header.kind,
            "symptom": self.symptom,
            "basis": self.basis,
            "evidence": self.evidence,
            "inferred": self.inferred,
            "doubts": list(self.doubts),
            "way_out": self.case.sections["What to do"],
        }


@dataclass(frozen=True)
class AppliedRewrite:
    summary: str
    case: str | None = None
    """None for a change that no case asked for."""
    nodes: tuple[str, ...] = ()
    exact: bool = True


@dataclass(frozen=True)
class ArmGroup:
    nodes: Mapping[str, str]
    """The operator of each, by name."""
    reason: str
    way_out: str


@dataclass(frozen=True)
class Scan:
    """One model on one target."""

    model: Path
    config: Config
    findings: tuple[Finding, ...]
    """Likely ones first."""
    remote: tuple[Finding, ...]
    ignored: tuple[Finding, ...]
    prediction: Prediction
    warnings: tuple[str, ...]
    refusal: str | None = None
    """The predicted error that stops the compile before any node is looked at, as with a new IR version."""
    arm: tuple[ArmGroup, ...] = ()
    shortfalls: tuple[str, ...] = ()
    """Where the predicted offload is less than the gate asks for."""
    unchecked: tuple[str, ...] = ()
    """The cases that are broken. Any of them might have been a finding."""

    @property
    def matches(self) -> tuple[Finding, ...]:
        return (*self.findings, *self.remote)

    @property
    def compile_errors(self) -> Mapping[str, str]:
        """The predicted ones by node, less those that an ignored case accounts for."""
        accepted = {
            node for found in self.ignored if found.symptom is not Symptom.FALLBACK for node in found.nodes
        }
        return {node: why for node, why in self.prediction.errors.items() if node not in accepted}

    @property
    def blocked(self) -> bool:
        """Whether it should fail a CI gate."""
        is_refused = self.refusal or self.compile_errors or self.shortfalls or self.unchecked
        return bool(is_refused) or any(finding.blocks for finding in self.findings)

    def as_json(self) -> dict[str, Any]:
        groups = {node: group for group in self.arm for node in group.nodes}
        return {
            "model": str(self.model),
            "sdk": self.config.release.id,
            "soc": self.config.soc.name,
            "bits": self.config.bits,
            "flow": self.config.options.flow,
            "blocked": self.blocked,
            "findings": [finding.as_json() for finding in self.findings],
            "remote": [finding.case.id for finding in self.remote],
            "ignored": [finding.case.id for finding in self.ignored],
            "offload_basis": Basis.PREDICTED,
            "subgraphs": [list(subgraph) for subgraph in self.prediction.placement.subgraphs],
            "arm": [
                {
                    "node": node,
                    "operator": groups[node].nodes[node],
                    "reason": why,
                    "way_out": groups[node].way_out,
                }
                for node, why in self.prediction.reasons.items()
            ],
            "shortfalls": list(self.shortfalls),
            "compile_errors": [{"node": node, "reason": why} for node, why in self.compile_errors.items()],
            "refusal": self.refusal,
            "assumed": list(self.prediction.assumed),
            "warnings": list(self.warnings),
        }


@dataclass(frozen=True)
class Confirmation:
    predicted: Scan
    """With the options of this run."""
    origin: Origin | None = None
    outcome: Outcome | None = None
    """None if the run could not be made; `notes` then says why."""
    notes: tuple[str, ...] = ()

    @property
    def is_right(self) -> bool:
        return self.outcome is not None and self.outcome.kind in {Kind.OK, Kind.FALLBACK}

    @property
    def is_loss(self) -> bool:
        return self.outcome is not None and self.outcome.kind is Kind.ACCURACY_LOSS

    @property
    def failed(self) -> bool:
        """A loss that healthy rounding explains is no defect, and no rewrite would cure it."""
        return not (self.is_right or self.is_loss)


@dataclass(frozen=True)
class Fix:
    output: Path
    before: Scan
    after: Scan
    changes: tuple[AppliedRewrite, ...]
    left: dict[str, str]
    """Why a case's rewrite was not applied, by case; and why any other step was dropped."""
    error: float
    """The worst normalised error against the original, on this machine's CPU."""
    macs: tuple[int | None, int | None]
    """Before and after; None where a shape is unknown."""
    run: Confirmation | None = None
    """None where no tools are set up for the target."""
    advised: Scan | None = None
    """`after`, with the advised options set. None where none is advised."""
    rerun: Confirmation | None = None
    """With the options that are not advised too, where there are some and `run` was not right."""

    @property
    def blocked(self) -> bool:
        runs = [run for run in (self.run, self.rerun) if run]
        return self.after.blocked or (bool(runs) and all(run.failed for run in runs))
