"""How far evidence carries, and that every front gives the one status."""

import json
import re
from functools import cache
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.scan.models import conv_relu, report, save, write_case
from tests.support import command, copy_case, edit
from tidl_regress.catalog import Case, Catalog, load_catalog
from tidl_regress.catalog.evidence import State
from tidl_regress.catalog.observations import store_observations
from tidl_regress.catalog.query import Query
from tidl_regress.catalog.status import Grade, status
from tidl_regress.catalog.toy import toy_of
from tidl_regress.harness.trials import plan
from tidl_regress.offload import alike
from tidl_regress.offload.preconditions import unloadable
from tidl_regress.options import Config
from tidl_regress.outcome import Flow, Kind, Outcome, Placement, Stage
from tidl_regress.scan import Level, scan
from tidl_regress.scan.network import Network
from tidl_regress.scan.scanner import Scanner
from tidl_regress.site.answers import answer
from tidl_regress.site.entries import TARGETS, Entry
from tidl_regress.targets import RELEASES, Selection, find_target

CATALOG = load_catalog()
entry_of = cache(Entry.of)
OLD, BROKEN, NEW = "09_01_07_00", "10_00_08_00", "11_00_07_00"


def made_up(folder, *reports, **settings):
    write_case(folder, *reports, **settings)
    return load_catalog([folder / "cases"], packaged=False).cases["made_up"]


def look(case, sdk, soc):
    found = status(case, find_target(sdk, soc))
    return found.state, found.grade


@pytest.mark.parametrize(
    ("header", "expected"),
    [
        ("", (State.POSSIBLE, Grade.INFERRED)),
        ('reach = "named-socs"', (State.WORKS, Grade.INFERRED)),
        ('reach = "every-soc"', (State.FAILS, Grade.INFERRED)),
    ],
)
def test_works_is_not_carried_past_a_failure_on_another_soc(tmp_path, header, expected):
    case = made_up(tmp_path, report(OLD, "am68pa", says="works"), report(BROKEN), header=header)
    assert look(case, OLD, "am68pa") == (State.WORKS, Grade.REPORTED)
    assert look(case, NEW, "am68pa") == expected


def test_a_fix_on_one_soc_does_not_revive_an_old_claim_on_another(tmp_path):
    case = made_up(tmp_path, report(OLD, "am68pa", says="works"), report(BROKEN), report(NEW, says="fixed"))
    assert look(case, NEW, "am68pa") == (State.UNKNOWN, Grade.UNKNOWN)


def test_tidl_6889_is_not_green_on_tda4vm_from_one_old_report():
    assert look(CATALOG.cases["grouped_deconv"], "10_01_04_00", "tda4vm")[0] is State.POSSIBLE


def test_fails_is_not_carried_to_a_release_that_leaves_the_nodes_on_arm():
    case = CATALOG.cases["gemm_alpha_ignored"]
    assert look(case, "11_00_00_00", "am68a") == (State.FAILS, Grade.REPORTED)
    assert look(case, "11_02_04_00", "am68a")[0] is State.NOT_OFFLOADED


@pytest.mark.parametrize(
    ("kind", "placed", "expected"),
    [
        (Kind.CRASH, None, (State.NOT_OFFLOADED, Grade.PREDICTED)),
        (Kind.CRASH, "on Arm", (State.NOT_OFFLOADED, Grade.SOURCE_BUILD)),
        (Kind.CRASH, "on the C7x", (State.POSSIBLE, Grade.SOURCE_BUILD)),
        (Kind.FALLBACK, None, (State.NOT_OFFLOADED, Grade.SOURCE_BUILD)),
    ],
)
def test_not_offloaded_is_observed_only_if_the_run_showed_it(tmp_path, kind, placed, expected):
    """The toy fails in another way than its case says, and the rules put its suspects on Arm."""
    recorded, target = CATALOG.cases["gemm_alpha_ignored"], find_target("11_02_04_00", "am68a")
    toy = toy_of(recorded, recorded.variants[0].name, Flow.ONNXRT)
    assert toy.is_on_arm(target)
    nodes = tuple(toy.triggered(target))
    placement = {"on Arm": Placement(arm=nodes), "on the C7x": Placement((nodes,))}.get(placed)
    seen = next(each for each in toy.observations if (each.sdk, each.soc) == ("11_02_04_00", "am68a"))
    seen = seen.model_copy(update={"outcome": Outcome(kind, Stage.COMPILE, placement=placement)})
    folder = copy_case(recorded.id, tmp_path)
    store_observations(folder / "runs" / seen.file_name, [seen])
    found = status(Case.read(folder), target, Flow.ONNXRT)
    assert (found.state, found.grade) == expected
    assert ("predicted; here: crash" in str(found)) == (found.grade is Grade.PREDICTED)


def test_a_defect_is_possible_before_it_was_first_seen_unless_it_worked_then(tmp_path):
    assert look(made_up(tmp_path / "a", report(NEW)), OLD, "am68a")[0] is State.POSSIBLE
    assert look(made_up(tmp_path / "b", report(NEW, says="fixed")), OLD, "am68a")[0] is State.POSSIBLE
    regression = made_up(tmp_path / "c", report(BROKEN, says="works"), report(NEW))
    assert look(regression, OLD, "am68a")[0] is State.UNKNOWN


@pytest.mark.parametrize("trigger", ["exact", "broad"])
def test_scan_shows_a_case_whose_source_names_no_release(tmp_path, trigger):
    case = made_up(tmp_path, '[[report]]\nsource = "Forum"\nsocs = ["am62a"]', trigger=trigger)
    (finding,) = scan(save(conv_relu(), tmp_path), NEW, "am62a", catalog=Catalog({case.id: case})).findings
    assert finding.level is Level.POSSIBLE


def test_a_variant_for_all_socs_is_one_for_each(tmp_path):
    folder = copy_case("grouped_deconv", tmp_path, "ours")
    variant = '[[variant]]\nname = "any"\nsocs = ["all"]\nsymptom = "crash"\n[[report]]'
    edit(folder / "case.md", "[[report]]", variant)
    case = Case.read(folder)
    toy = save(toy_of(case, "any", Flow.ONNXRT).model, tmp_path)
    (finding,) = scan(toy, "9.2", "am68a", catalog=Catalog({"ours": case})).findings
    assert (finding.symptom, Entry.of(case).toys.suspects) == ("crash", {"up"})


@settings(max_examples=60)
@given(st.sampled_from(sorted(CATALOG.cases)), st.sampled_from(TARGETS))
def test_scan_cases_a_run_and_the_site_agree(tmp_path_factory, name, target):
    case = CATALOG.cases[name]
    alone = Catalog({name: case})
    on_site = entry_of(case).statuses[target]
    told = answer(entry_of(case), target.soc.name, target.release.id)
    assert (told.state, told.grade, told.reason) == (on_site.state, on_site.grade, str(on_site))
    listed = Query().search(alone, [target], possible=False, of_every_release=True).listed
    assert (case in listed) == on_site.state.is_issue
    assert min((each.rank for each in listed.get(case, {}).values()), default=on_site.rank) == on_site.rank

    for trial in plan(alone, Selection((target,), ()), case.header.flows):
        in_run, variant = trial.status(), trial.variant
        assert on_site.rank <= in_run.rank
        if not case.has_toy or trial.flow not in {Flow.ONNXRT, Flow.TIDLRT}:
            continue
        toy = toy_of(case, variant.name, trial.flow)
        if toy.triggered(target) and not unloadable(toy.model, target.release):
            network = Network.read(save(toy.model, tmp_path_factory.getbasetemp()), {})
            found = Scanner(Config(target, toy.job.options), alone).scan(network).matches
            if in_run.state.is_issue and in_run.grade.is_direct and case.header.trigger == "exact":
                assert [each.level for each in found] in ([Level.LIKELY], [Level.POSSIBLE])
            assert on_site.state.is_issue or Level.LIKELY not in [each.level for each in found]
            assert not (found and on_site.state is State.WORKS)


def test_the_cases_command_prints_that_status():
    listed = json.loads(command("cases", "--json", "--sdk", "9.2", "--soc", "am68a").out)
    target = find_target("9.2", "am68a")
    assert [case["id"] for case in listed] == [
        name for name, case in CATALOG.cases.items() if status(case, target).state.is_issue
    ]


def test_releases_count_as_alike_only_if_no_rule_names_one_between_them():
    sources = (path for path in Path(alike.__file__).parent.rglob("*.py") if path.name != "assumptions.py")
    named = {
        name for path in sources for name in re.findall(r'"(\d\d(?:_\d\d){3})"', path.read_text("utf-8"))
    }
    assert named <= set(alike.NAMED.split())
    first = {name: alike.first_alike(RELEASES[name]).id for name in ("09_02_09_00", "11_00_06_00")}
    assert first == {"09_02_09_00": "09_02_06_00", "11_00_06_00": "11_00_06_00"}
