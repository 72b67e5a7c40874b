"""A model on its way through `fix`: which steps are tried, and which of them are kept."""

import copy
from collections.abc import Collection, Hashable, Iterable
from contextlib import suppress
from dataclasses import dataclass, field, replace

import onnx

from tidl_regress.catalog import Case
from tidl_regress.catalog.header import Symptom
from tidl_regress.errors import UserError
from tidl_regress.graphs.nodes import Node, label, variable_inputs
from tidl_regress.graphs.view import opset
from tidl_regress.offload.kernels import without_kernel
from tidl_regress.options import Config
from tidl_regress.rewrites import CannotRewrite, require
from tidl_regress.rewrites.defaults import Defaults
from tidl_regress.rewrites.whole_graph import NO_OPS, fold_constants, fold_graph
from tidl_regress.scan.arm import on_arm
from tidl_regress.scan.equivalence import agreement
from tidl_regress.scan.network import Network, rewritten
from tidl_regress.scan.offloading import FormSearch, geometry, grouped
from tidl_regress.scan.opsets import AXES_AS_ATTRIBUTE, lower_forms
from tidl_regress.scan.pieces import changed_pieces
from tidl_regress.scan.remedies import rewrite_of
from tidl_regress.scan.result import AppliedRewrite, Finding, Level
from tidl_regress.scan.scanner import Scanner
from tidl_regress.scan.version import (
    Version,
    excused,
    exposed_to,
    harm_is_unknown,
    new_defects,
    troubles,
    unwelcome_in,
)

ROUNDS = 3
"""One rewrite can open the way for another, as folding does when it makes shapes known."""
MAX_GROUPS = 8
"""Of one operator, that are searched one by one."""
FOLDING, OPSET, IR_VERSION = "constant folding", "opset", "IR version"
"""The steps that have no case."""
_MILD = {Symptom.FALLBACK, Symptom.ACCURACY_LOSS, Symptom.OTHER}


class _Differs(CannotRewrite):
    def __init__(self, mismatch: str, nodes: Collection[str]) -> None:
        super().__init__(f"the result differs from the original on the CPU ({mismatch})")
        self.nodes = nodes


@dataclass
class Draft:
    """Each step is tried on a copy, and is scanned and checked before it is kept."""

    scanner: Scanner
    versions: list[Version]
    left: dict[str, str] = field(default_factory=dict)
    """Why a step was not taken, or not for every node."""
    barred: dict[str, str] = field(default_factory=dict)
    """The steps that changed the results. They are not tried again."""
    _wrong_at: dict[str, set[str]] = field(default_factory=dict)
    _given_up: set[Hashable] = field(default_factory=set)
    _tried_on: dict[str, Version] = field(default_factory=dict)

    @property
    def latest(self) -> Version:
        return self.versions[-1]

    def take_back(self, index: int, why: str) -> None:
        """The step that made this version, and for now those after it."""
        self.barred[self.versions[index].step] = why
        del self.versions[index:]

    def improve(self, *, exact: bool) -> None:
        self._keep(self._loadable(self.latest))
        for _ in range(ROUNDS):
            count = len(self.versions)
            self._try_folding()
            for case in [found.case for found in self.latest.scan.matches]:
                self._try_case(case, exact)
            if exact:
                self._try_forms()
                for found in self.latest.scan.findings:
                    self._try_forms_against(found)
            self._keep(self._loadable(self.latest))
            if len(self.versions) == count:
                break

    def _keep(self, version: Version) -> None:
        if version is not self.latest:
            self.versions.append(version)

    def _try_case(self, case: Case, exact: bool) -> None:
        finding = next((found for found in self.latest.scan.matches if found.case is case), None)
        if (
            finding
            and (rewrite := rewrite_of(case))
            and rewrite.exact == exact
            and case.id not in self.barred
        ):
            must_gain = finding.symptom is Symptom.FALLBACK or finding.level is Level.REMOTE
            is_idle = finding.level is Level.REMOTE and not any(troubles(self.latest))
            if is_idle or self._tried_on.get(case.id) is self.latest:
                return
            self._tried_on[case.id] = self.latest
            try:
                self._weigh(self._rewritten(self.latest, case, finding.nodes), case.id, must_gain)
            except CannotRewrite as objection:
                self.left[case.id] = str(objection)

    def _try_folding(self) -> None:
        """Worth trying with no case behind it: TIDL takes only initializers for constants."""
        network, refused = self.latest.network, self.latest.scan.prediction.reasons
        if FOLDING not in self.barred and any(
            not variable_inputs(node) or (label(node) in refused and node.op_type in {"Shape", *NO_OPS})
            for node in network.viewed.graph
        ):
            trial = replace(network)
            with Defaults(trial.model, trial.viewed).hidden():
                fold_graph(trial.viewed.graph)
            try:
                folded = self._next(self.latest, rewritten(trial), AppliedRewrite(fold_constants.summary))
                self._weigh(folded, FOLDING, must_gain=True)
            except _Differs as objection:
                self.barred[FOLDING] = str(objection)
            except CannotRewrite as objection:
                self.left[FOLDING] = str(objection)

    def _try_forms(self) -> None:
        """For each operator that is refused: on all its nodes at once, and then on those that are alike."""
        operators = dict.fromkeys(node.op_type for node in unwelcome_in(self.latest))
        # Those that keep the opset from being lowered come first, since it decides the others' forms.
        for operator in sorted(operators, key=lambda each: onnx.defs.has(each, AXES_AS_ATTRIBUTE)):
            if (step := on_arm(operator)) not in self.barred and self._stake(operator) not in self._given_up:
                search = FormSearch(self.scanner.config)
                while (nodes := self._refused(operator)) and self._take_detour(search, nodes, step):
                    pass
                if not onnx.defs.has(operator, AXES_AS_ATTRIBUTE):
                    self._keep(self._loadable(self.latest))
                alike = grouped(nodes, geometry)
                for names in alike if 1 < len(alike) <= MAX_GROUPS and search.objections else ():
                    if group := [node for node in self._refused(operator) if label(node) in names]:
                        self._take_detour(search, group, step)
                if nodes:
                    self._given_up.add(self._stake(operator))
                    self.left[step] = "; ".join(dict.fromkeys(search.objections)) or search.declined

    def _try_forms_against(self, found: Finding) -> None:
        """Another form of the operator may avoid a defect that has no rewrite of its own."""
        case, search = found.case, FormSearch(self.scanner.config)
        is_exact_defect = (case.header.kind, case.header.trigger) == ("defect", "exact")
        if not is_exact_defect or found.symptom in _MILD or rewrite_of(case) or case.id in self.barred:
            return
        # A fault of calibration lies in the values. A form with larger weights would only blind the trigger.
        if case.id in self._tried_on or "accuracy_level" in case.header.workaround:
            return
        self._tried_on[case.id] = self.latest
        for operator in case.header.operators:
            old, exposed = self.latest, exposed_to(case, self.latest.scan)
            nodes = [node for node in old.network.nodes([operator]) if label(node) in exposed]
            for detour in search.detours(old.network, nodes) if nodes else ():
                with suppress(CannotRewrite):
                    suspects = case.suspects(detour.network.nodes([operator]), self.scanner.config)
                    require({*map(label, suspects)}.isdisjoint(detour.changes[0].nodes), "no cure")
                    changes = (replace(change, case=case.id) for change in detour.changes)
                    new = self._next(old, detour.network, *changes)
                    require(exposed_to(case, new.scan) <= exposed - {*detour.changes[0].nodes}, "no cure")
                    self._weigh(new, case.id, must_gain=False)
                    break

    def _stake(self, operator: str) -> Hashable:
        """While this stays the same, another search would end as the last one did."""
        network = self.latest.network
        return (
            tuple(map(label, self._refused(operator))),
            opset(network.model),
            len(network.computes_constants),
        )

    def _refused(self, operator: str) -> list[Node]:
        computed = self.latest.network.computes_constants
        return [
            node for node in unwelcome_in(self.latest) if node.op_type == operator and node not in computed
        ]

    def _take_detour(self, search: FormSearch, nodes: list[Node], step: str) -> bool:
        for detour in search.detours(self.latest.network, nodes):
            try:
                self._weigh(self._next(self.latest, detour.network, *detour.changes), step, must_gain=True)
            except CannotRewrite as objection:
                search.objections.append(str(objection))
            else:
                return True
        return False

    def _weigh(self, new: Version, step: str, must_gain: bool) -> None:
        """Keeps it, unless it trades one trouble for another, or only aims at speed and gains none."""
        old, release = self.latest, self.scanner.config.release
        touched = {name for change in new.changes[len(old.changes) :] for name in change.nodes}
        # What may befall the user's own nodes once they are offloaded is for the report, and bars no step.
        spared = (
            set(map(label, old.network.nodes(())) if step == FOLDING else old.scan.prediction.reasons)
            - touched
        )
        for _ in range(ROUNDS):  # a defect that it runs into may have a rewrite too
            for case, nodes in new_defects(old.scan, new.scan).items():
                if (rewrite := rewrite_of(case)) and rewrite.exact and case.id not in self.barred:
                    with suppress(CannotRewrite):
                        new = self._rewritten(new, case, nodes)
        # Of some defects only a fix is known, and no harm. That is no reason to keep a likely one.
        is_cure = troubles(new)[0] < troubles(old)[0]
        defects = new_defects(old.scan, excused(new, spared).scan, spared)
        if met := [case for case in defects if not (is_cure and harm_is_unknown(case))]:
            raise CannotRewrite(f"it would lead into {', '.join(case.id for case in met)}")
        lacked = set(without_kernel(old.network.model, release).values())
        if set(without_kernel(new.network.model, release).values()) - lacked:
            new = self._loadable(new)
        if added := set(without_kernel(new.network.model, release).values()) - lacked:
            raise CannotRewrite(f"ONNX Runtime {release.runtime} has no kernel for {min(added)}")
        was, now = troubles(excused(old, spared)), troubles(excused(new, spared))
        require(now[0] <= was[0], "it would bring on another issue")
        require(now[:2] <= was[:2], "it would leave more on Arm")
        require(now < was or not must_gain, "it is predicted to gain nothing")
        self._keep(replace(self._loadable(new) if lacked else new, step=step))

    def _rewritten(self, old: Version, case: Case, nodes: Iterable[str]) -> Version:
        """With the case's rewrite at those nodes where it applies, and computes the same."""
        rewrite, wrong = rewrite_of(case), self._wrong_at.setdefault(case.id, set())
        assert rewrite is not None
        reasons = [self.left.get(case.id, "")] if wrong else []
        while names := [name for name in dict.fromkeys(nodes) if name not in wrong]:
            trial = replace(old.network)
            declined = apply(case, names, trial, self.scanner.config)
            self.left[case.id] = "; ".join(dict.fromkeys([*reasons, *declined.values()]))
            if not (done := tuple(name for name in names if name not in declined)):
                break
            try:
                return self._next(
                    old, rewritten(trial), AppliedRewrite(rewrite.summary, case.id, done, rewrite.exact)
                )
            except _Differs as objection:
                wrong |= set(done).intersection(objection.nodes) or set(done)
                self.left[case.id] = str(objection)
                reasons = [str(objection)]
        raise CannotRewrite(self.left[case.id])

    def _loadable(self, old: Version) -> Version:
        """With an opset and an IR version that the release loads, as far as that can be done."""
        release, new = self.scanner.config.release, old
        for model in () if OPSET in self.barred else lower_forms(old.network.model, release):
            change = AppliedRewrite(f"Convert from opset {opset(old.network.model)} to {opset(model)}.")
            with suppress(CannotRewrite):
                new = replace(self._next(old, Network(old.network.path, model), change), step=OPSET)
                break
        if (stated := new.network.model.ir_version) > release.max_ir and IR_VERSION not in self.barred:
            model = copy.deepcopy(new.network.model)
            model.ir_version = release.max_ir
            change = AppliedRewrite(f"Lower the IR version from {stated} to {release.max_ir}.")
            network = Network(old.network.path, model)
            new = Version(
                network,
                self.scanner.scan(network),
                (*new.changes, change),
                new.error,
                IR_VERSION if new is old else OPSET,
            )
        return new

    def _next(self, old: Version, network: Network, *changes: AppliedRewrite) -> Version:
        error, wrong = old.error, []
        for piece in changed_pieces(old.network.viewed, network.viewed) if changes[0].exact else ():
            found = agreement(piece)
            error = max(error, found.error)
            if found.mismatch:
                wrong.append((found.mismatch, piece.nodes))
        if wrong:
            raise _Differs(wrong[0][0], {name for _, nodes in wrong for name in nodes})
        return Version(network, self.scanner.scan(network), (*old.changes, *changes), error)


def apply(case: Case, names: Iterable[str], trial: Network, config: Config) -> dict[str, str]:
    """Run a case's rewrite on the named nodes of `trial.viewed`. Returns why it declined any, by node."""
    rewrite, defaults = rewrite_of(case), Defaults(trial.model, trial.viewed)
    assert rewrite is not None
    declined = dict.fromkeys(names, "the node exists only after ONNX Runtime's optimiser has run")
    # The two branches of an If may use the same name.
    nodes = [(label(node), node) for node in trial.nodes(case.header.operators) if label(node) in declined]
    for name, _ in nodes:
        declined.pop(name, None)
    for name, node in nodes:
        try:
            # An earlier call may have dealt with this node too.
            if node.graph is not None and case.suspects([node], config):
                with defaults.hidden():
                    rewrite(node, config)
        except CannotRewrite as reason:
            declined[name] = str(reason)
            if default := next((value for value in node.inputs if value in defaults.inputs), None):
                declined[name] += (
                    f"; {default.name} is an input of the model, whose default a caller may replace"
                )
        except Exception as error:
            where = case.folder / "model.py"
            raise UserError(f"{where}: rewrite of {name}: {type(error).__name__}: {error}") from error
    return declined
