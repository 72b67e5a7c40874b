"""The calibration options, or the 16-bit lists, that are predicted to meet the limit."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

from tidl_regress.catalog import Catalog
from tidl_regress.catalog.header import STOPPING
from tidl_regress.diagnose.compiled import Compiled
from tidl_regress.diagnose.losses import Losses
from tidl_regress.diagnose.mixed_precision import Lists, MixedPrecision, with_every_wide_tensor
from tidl_regress.harness.noise import healthy_difference
from tidl_regress.options import Config, Options, OptionValue
from tidl_regress.outcome import Outcome
from tidl_regress.scan.network import Network
from tidl_regress.scan.scanner import Scanner

SHARE_OF_LIMIT = 0.6
"""Advice aims this far below the limit, since a new calibration rounds every layer anew."""
MOST_OPTIMISM = 2
"""What the embedded backend misses beyond this lies in single layers, and does not carry to other options."""
MOST_SEARCHES = 6
"""For one list. They bisect for the most loss at which the embedded backend agrees."""

Changes = Mapping[str, OptionValue]
_ASYMMETRIC: Changes = {"advanced_options:quantization_scale_type": 4}
_WHOLE_RANGE: Changes = {"accuracy_level": 2}


@dataclass(frozen=True)
class Advice:
    options: Changes
    predicted: float
    wide_macs: float
    """The share of the multiply-accumulates that then run at 16 bits."""
    compiled: Outcome | None = None
    """What became of it, if it was tried."""


class Adviser:
    def __init__(self, compiled: Compiled, catalog: Catalog) -> None:
        self._compiled, self._catalog, self._errors = compiled, catalog, dict[object, float]()
        self.losses = Losses(compiled.subject.job.model, compiled.inputs, compiled.layers)
        outcome = compiled.outcome
        self._aim = SHARE_OF_LIMIT * (outcome.limit or 0)
        self._optimism = min(
            MOST_OPTIMISM, max(1, (outcome.error or 0) / (outcome.healthy_error or math.inf))
        )
        """How far the embedded backend is off on this model."""
        self._network = Network.read(compiled.subject.job.model, {})
        self._harmless = self._stopped_by(compiled.options)
        """The model did run in spite of these."""

    def advice(self) -> list[Advice]:
        """The cheapest first. Beside an option, it gives a list for those who must keep their scale type."""
        best, is_narrow = min(self._calibrations(), key=self._predicted), self._compiled.options.bits == 8
        found = []
        if best and self._predicted(best) <= self._aim:
            share = MixedPrecision(self._compiled, self._compiled.options, self._catalog).share_of_macs(
                Lists()
            )
            found.append(Advice(best, self._predicted(best), share))
        if is_narrow:
            bases = [
                x
                for x in self._calibrations()
                if x.keys().isdisjoint(_ASYMMETRIC) or (x == best and not found)
            ]
            lists = [each for base in bases for each in self._lists(base)]
            found += sorted(lists, key=lambda advice: advice.wide_macs)[:1]
        return found or self.last_resort()

    def last_resort(self) -> list[Advice]:
        """16 bits throughout, if that will do."""
        if self._compiled.options.bits != 8:
            return []
        wide = min(({"tensor_bits": 16, **each} for each in self._calibrations()), key=self._predicted)
        return [Advice(wide, self._predicted(wide), 1.0)] * (self._predicted(wide) <= self._aim)

    def _calibrations(self) -> list[Changes]:
        """Every choice of the options that cost no time, which the target has and the user has not set."""
        target, given = self._compiled.target, self._compiled.options
        has_zero_points = target.soc.asymmetric_quantization and target.release.since("9.1")
        choices: list[Changes] = [{}]
        for option, exists in (
            (_WHOLE_RANGE, target.release.since("11_00_06_00")),
            (_ASYMMETRIC, has_zero_points),
        ):
            if exists and given.updated(option) != given:
                choices += [{**each, **option} for each in choices]
        return choices

    def _lists(self, base: Changes) -> Iterator[Advice]:
        """The search adds up single layers' losses, so the embedded backend must agree with its result."""
        compiled, error = self._compiled, self._predicted(base)
        options, losses = compiled.options.updated(base), self.losses
        if error <= self._aim:
            return
        if base:
            losses = Losses(compiled.subject.job.model, compiled.inputs, compiled.predicted_layers(options))
        mixed = MixedPrecision(compiled, options, self._catalog)
        share = self._aim / (error if math.isfinite(error) else sum(losses.as_seen.values()) or 1)
        tight, loose = 0.0, 1.0
        for _ in range(MOST_SEARCHES):
            if (lists := mixed.cheapest(losses, share)) is None:
                tight = share
            elif (error := self._predicted(changes := {**base, **mixed.options(lists)})) <= self._aim:
                yield Advice(changes, error, mixed.share_of_macs(lists))
                tight = share
            else:
                loose = share
            if tight > 0.85 * loose:
                return
            share = math.sqrt(tight * loose) if tight else share / 2

    def _predicted(self, changes: Changes) -> float:
        compiled, key = self._compiled, frozenset(changes.items())
        if not changes:
            return compiled.outcome.error or math.inf
        if key not in self._errors:
            job = replace(compiled.subject.job, options=compiled.options.updated(changes))
            self._errors[key] = (
                math.inf
                if self._stopped_by(job.options) - self._harmless
                else healthy_difference(job, compiled.target, compiled.run.placement).error
            )
        return self._optimism * self._errors[key]

    def _stopped_by(self, options: Options) -> set[str]:
        """The known cases that are likely to leave the model without outputs under these options."""
        options = with_every_wide_tensor(self._compiled, options, self._network.viewed.graph)
        found = Scanner(Config(self._compiled.target, options), self._catalog).scan(self._network)
        return {each.case.id for each in found.findings if each.blocks and each.symptom in STOPPING}
