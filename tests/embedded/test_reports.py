"""No report goes against the offload rules on its own target, unless its `conflict` says why."""

from itertools import product

from tests.support import copy_case, edit
from tidl_regress.catalog import Case, load_catalog
from tidl_regress.catalog.toy import home_target, toy_of
from tidl_regress.graphs.view import view
from tidl_regress.offload import predict
from tidl_regress.offload.preconditions import unloadable
from tidl_regress.options import Config
from tidl_regress.outcome import Flow
from tidl_regress.targets import SOCS, Target


def allowed_by(report, case, variant):
    """The predictions that a report leaves room for."""
    symptom, stage = variant.failure.symptom.value, variant.failure.stage
    if report.says != "fails":
        return {"offloaded"}
    if symptom == "fallback" or (symptom, case.header.kind) == ("compile-error", "limit"):
        return {symptom}
    # What went wrong on the C7x was offloaded. A compile may die wherever the nodes would have gone.
    is_after_compile = stage in {"host", "board"} or symptom.startswith("wrong")
    return {"offloaded"} if is_after_compile else {"offloaded", "fallback", "compile-error"}


def contradictions(case, report):
    for variant, flow in product(case.variants, (Flow.ONNXRT, Flow.TIDLRT)):
        confines = (report.variants, variant.name), (report.flows, flow), (report.bits, variant.options.bits)
        if flow not in variant.flows or any(named and own not in named for named, own in confines):
            continue
        toy = toy_of(case, variant.name, flow)
        model, suspects = view(toy.model), toy.triggered(home_target(case, variant))
        for release in report.covered:
            for soc in {*(report.named_socs or variant.socs)} & {*variant.socs} & {*release.served}:
                target = Target(release, SOCS[soc])
                seen = predict(model, Config(target, variant.options_in(flow)))
                kind = (
                    "compile-error"
                    if seen.errors
                    else "fallback"
                    if suspects & {*seen.reasons}
                    else "offloaded"
                )
                if kind not in allowed_by(report, case, variant) and not unloadable(toy.model, release):
                    yield f"{variant.name}, {flow}, {target}: predicted {kind}"


def unexplained(case):
    for report in case.header.reports:
        if report.says in {"fails", "works", "fixed"}:
            found = [*contradictions(case, report)]
            if bool(found) != bool(report.conflict):
                yield f"{case.id}: {report.source}: {min(found, default='its conflict is no more')}"


def test_no_report_contradicts_the_rules_unexplained():
    cases = [
        case for case in load_catalog().cases.values() if case.has_toy and case.header.component == "tidl"
    ]
    assert [problem for case in cases for problem in unexplained(case)] == []


def test_a_contradiction_is_found_until_it_is_explained(tmp_path):
    path = copy_case("resize_unequal_scales", tmp_path) / "case.md"
    edit(path, 'releases = ["9.2"]', 'releases = ["11.1"]')
    [problem] = unexplained(Case.read(path.parent))
    assert problem.endswith("predicted fallback")
    edit(path, 'releases = ["11.1"]', 'releases = ["11.1"]\nconflict = "The rules of 11.1 are assumed."')
    assert [*unexplained(Case.read(path.parent))] == []
