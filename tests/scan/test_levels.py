"""How evidence grades a match, on cases made for the purpose."""

import re

import pytest

from tests.scan.models import conv_relu, report, save, write_case
from tidl_regress.catalog import load_catalog
from tidl_regress.graphs import ints, parse
from tidl_regress.options import Options
from tidl_regress.outcome import Flow
from tidl_regress.scan import scan
from tidl_regress.scan.report import table_lines

HERE, EARLIER, LONG_AGO, LATER = "10_01_04_00", "10_00_08_00", "09_02_09_00", "11_00_07_00"
UNLOADABLE = "raise RuntimeError('this code was loaded')"


def scanned(folder, **settings):
    catalog = load_catalog([folder / "cases"], packaged=False)
    assert not catalog.broken
    return scan(save(conv_relu(), folder), HERE, "am68a", catalog=catalog, **settings)


@pytest.mark.parametrize(
    ("reports", "exact", "broad"),
    [
        ([report(HERE)], "likely", "possible"),
        ([report(HERE, flow="tidlrt")], "likely", "possible"),
        ([report(EARLIER)], "possible", "possible"),
        ([report(LONG_AGO)], "possible", "remote"),
        ([report(HERE, "am62a")], "possible", "possible"),
        ([report(EARLIER, "am62a")], "possible", "remote"),
        ([report(LONG_AGO, "am62a")], "remote", "remote"),
        ([report(LATER)], "possible", "remote"),
        ([report(LONG_AGO), report(EARLIER, says="fixed")], None, None),
        ([report(LONG_AGO), report(HERE, says="fix-promised")], "possible", "remote"),
        ([report(HERE, "am62a"), report(HERE, says="works")], None, None),
        ([report(HERE, "am62a"), report(LONG_AGO, says="works")], "possible", "possible"),
        ([report(HERE, flow="tidlrt"), report(HERE, says="works", flow="onnxrt")], None, None),
    ],
)
def test_the_level_follows_the_evidence(tmp_path, reports, exact, broad):
    for trigger in ("exact", "broad"):
        write_case(tmp_path, *reports, name=trigger, trigger=trigger)
    result = scanned(tmp_path)
    levels = {found.case.id: found.level for found in result.matches}
    assert (levels.get("exact"), levels.get("broad")) == (exact, broad)
    assert result.blocked == (exact == "likely")
    assert all(found.level != "remote" for found in result.findings)


def test_a_finding_names_its_basis_and_the_flow_of_its_evidence(tmp_path):
    write_case(tmp_path, report(HERE, flow="tidlrt"))
    assert scanned(tmp_path).findings[0].evidence == f"reported on {HERE} for am68a, in the config-file flow"


def test_a_defect_on_a_node_that_stays_on_arm_is_not_likely(tmp_path):
    write_case(tmp_path, report(HERE))
    (finding,) = scanned(tmp_path, options=Options({"deny_list:layer_name": "act"})).findings
    assert (finding.level, finding.doubts) == ("possible", ("the nodes are predicted to stay on Arm",))


@pytest.mark.parametrize(
    ("release", "stage", "levels"),
    [(HERE, "host", []), (HERE, "compile", ["possible"]), ("11_01_06_00", "host", ["possible"])],
)
def test_a_defect_after_placement_spares_a_node_that_surely_stays_on_arm(tmp_path, release, stage, levels):
    catalog = load_catalog(
        [write_case(tmp_path, report(release), header=f'stage = "{stage}"')], packaged=False
    )
    denied = Options({"deny_list": "Conv, Relu"})
    result = scan(save(conv_relu(), tmp_path), release, "am68a", catalog=catalog, options=denied)
    assert [found.level for found in result.findings] == levels


def test_a_doubt_about_one_node_leaves_the_place_of_another_sure(tmp_path):
    release = "11_02_04_00"
    cases = write_case(tmp_path, report(release), header='stage = "host"')
    body = 'padded = Pad<mode="edge">(x, pads) [act] y = Relu(padded)'
    model = parse(f"m (float[1,4,8,8] x) => (y) {{ {body} }}", pads=ints(*[0, 0, 1, 1] * 2))
    settings = {"catalog": load_catalog([cases], packaged=False), "options": Options({"deny_list": "Relu"})}
    result = scan(save(model, tmp_path), release, "am68a", **settings)
    assert result.prediction.assumed
    assert not result.findings


@pytest.mark.parametrize(("symptom", "blocked"), [("fallback", False), ("compile-error", True)])
def test_a_limit_blocks_only_if_it_ends_the_compile(tmp_path, symptom, blocked):
    write_case(tmp_path, report(HERE), kind="limit", symptom=symptom)
    result = scanned(tmp_path)
    assert (result.findings[0].level, result.blocked) == ("likely", blocked)


def test_an_old_fallback_is_no_finding_where_the_node_is_now_offloaded(tmp_path):
    write_case(tmp_path, report(LONG_AGO), kind="limit", symptom="fallback")
    assert scanned(tmp_path).matches == ()


def test_an_ignored_case_does_not_block(tmp_path):
    write_case(tmp_path, report(HERE), header='aliases = ["TEAM-1"]')
    result = scanned(tmp_path, ignore=["team-1"])
    assert (result.findings, result.blocked, len(result.ignored)) == ((), False, 1)


def test_the_code_of_a_case_that_cannot_apply_is_not_loaded(tmp_path):
    write_case(tmp_path, report(HERE), name="other_operator", operator="Softmax", code=UNLOADABLE)
    write_case(tmp_path, report(HERE), name="other_flow", header='flows = ["tidlrt"]', code=UNLOADABLE)
    write_case(tmp_path, report(EARLIER, says="fixed"), name="fixed", code=UNLOADABLE)
    assert scanned(tmp_path).warnings == ()
    assert "other_flow" in scanned(tmp_path, options=Options(flow=Flow.TIDLRT)).warnings[0]


def test_a_broken_case_is_named_and_hides_no_other(tmp_path):
    write_case(tmp_path, report(HERE), name="broken", code="def trigger(node, config):\n    return 1 / 0\n")
    write_case(tmp_path, report(HERE), name="sound")
    result = scanned(tmp_path)
    assert [found.case.id for found in result.findings] == ["sound"]
    assert "broken was not checked" in result.warnings[0]


def test_a_gate_does_not_pass_while_a_case_cannot_be_checked(tmp_path):
    write_case(tmp_path, report(HERE), name="broken", code="def trigger(node, config):\n    return 1 / 0\n")
    assert (scanned(tmp_path).blocked, scanned(tmp_path, ignore="broken").blocked) == (True, False)


def test_the_table_shows_where_an_upgrade_helps(tmp_path):
    write_case(tmp_path, report(EARLIER), report(HERE, says="fixed"))
    catalog, path = load_catalog([tmp_path / "cases"], packaged=False), save(conv_relu(), tmp_path)
    scans = [scan(path, sdk, "am68a", catalog=catalog) for sdk in (EARLIER, HERE, "11_00_06_00")]
    (row,) = [line for line in table_lines(scans) if line.startswith("made_up")]
    assert re.split(" {2,}", row)[1:] == [
        "likely (reported)",
        "works, reported",
        "works, inferred",
    ]
