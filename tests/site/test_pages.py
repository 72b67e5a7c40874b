"""What the built pages say."""

import argparse
import html
import json
import posixpath
import re
import shlex
import subprocess
import zipfile
from xml.etree import ElementTree

import numpy as np
import onnx
import pytest

from tests.support import command
from tidl_regress.catalog import Catalog
from tidl_regress.catalog.toy import toy_of
from tidl_regress.graphs import parse
from tidl_regress.graphs.view import view
from tidl_regress.harness.trials import plan
from tidl_regress.offload import rules_for
from tidl_regress.outcome import Flow
from tidl_regress.site.data import KnowledgeBase
from tidl_regress.site.diagram import MAX_NODES, diagram
from tidl_regress.targets import select_targets

HEADINGS = [
    "What you see",
    "Cause",
    "What to do",
    "Who is affected",
    "Reproduce it",
    "Sources",
    "Related cases",
]


def article(site, address):
    return (
        (site / address / "index.html").read_text("utf-8").partition("<article")[2].partition("</article")[0]
    )


def words(markup):
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", markup)).split())


def section(site, address, heading):
    return next(part for part in article(site, address).split("<h2") if f">{heading}<" in part[:80])


def test_every_case_has_the_same_headings(site, catalog):
    for name in catalog.cases:
        assert re.findall(r"<h2[^>]*>([^<]+)", article(site, f"cases/{name}")) == HEADINGS, name


def test_no_link_is_broken_and_nothing_is_loaded_from_elsewhere(site):
    files = {path.relative_to(site).as_posix() for path in site.rglob("*") if path.is_file()}
    pages = [name for name in files if name.endswith("index.html")]
    assert len(pages) > 100
    for name in pages:
        text = (site / name).read_text("utf-8")
        for element, address in set(re.findall(r'<(\w+) [^>]*?(?:href|src)="([^"#?]+)', text)):
            if "://" in address:
                assert element == "a", f"{name} loads {address}"
                continue
            target = posixpath.normpath(posixpath.join(posixpath.dirname(name), address))
            assert {target, posixpath.normpath(f"{target}/index.html")} & files, f"{name} links to {address}"


def test_no_page_gives_away_a_local_path(site, team_cases):
    for path in (*site.glob("cases/team_*/index.html"), site / "cases.json"):
        assert str(team_cases) not in path.read_text("utf-8")


def test_each_status_keeps_its_grade(site):
    base = KnowledgeBase.read(site / "cases.json")
    found = {
        (release, soc): f"{status.state}, {status.grade}"
        for status in base.statuses
        if status.case == "team_grades"
        for soc, releases in status.releases.items()
        for release in releases
    }
    expected = {
        "10_00_06_00": "not-offloaded, predicted",
        "10_00_08_00": "fails, reported",
        "10_01_04_00": "fails, inferred",
        "11_00_08_00": "fails, promised",
        "11_01_06_00": "fails, observed",
        "11_01_07_00": "fails, inferred",  # the promise was broken
        "11_02_04_00": "works, observed",
        "11_02_05_00": "works, inferred",
    }
    assert {release: found.get((release, "am68a")) for release in expected} == expected
    assert {soc for (_, soc), look in found.items() if look.startswith(("fails", "works"))} == {"am68a"}
    assert [seen.soc for seen in base.observations if seen.case == "team_grades" and seen.stale] == ["am69a"]


def test_a_case_shows_what_is_uncertain(site):
    text = words(article(site, "cases/team_grades"))
    assert "A report names no release. It is about AM68PA." in text
    assert "Stale, and not counted: the toy has changed. crash at host" in text
    assert text.count("Stale") == 1
    assert "This toy is a guess" in text
    assert "stated by no source The width of the toy." in text
    assert "conflicts with the offload rules Ticket 1: No rule." in text
    assert "This toy is a guess" not in article(site, "cases/grouped_deconv")


def test_a_case_gives_its_toy_and_the_command_for_its_best_evidence(site, catalog):
    part = section(site, "cases/team_grades", "Reproduce it")
    assert 'uv run pytest --sdk 11_01_06_00 --soc am68a --cases "${CASES:?' in words(part)
    assert re.findall(r">(\w+) ◀ suspect", part) == ["Abs"]
    toy = toy_of(catalog.cases["team_grades"], "default", Flow.ONNXRT)
    offered = [onnx.load(site / "cases/team_grades" / name) for name in re.findall(r'"([\w-]+\.onnx)"', part)]
    assert offered == [toy.model, toy.twin.model]


def repeat_commands(site, name):
    block = re.search(r'class="command repeat">(.*?)</code>', article(site, f"cases/{name}"), re.S)
    return html.unescape(re.sub(r"<[^>]*>", "", block[1])).splitlines() if block else []


def test_every_repeat_command_runs_its_toy_where_the_issue_may_be(site, catalog):
    parser = argparse.ArgumentParser()
    for flag in ("--sdk", "--soc", "--flow", "--board", "--cases", "--backend"):
        parser.add_argument(flag)
    commands = {name: lines[-1] for name in catalog.cases if (lines := repeat_commands(site, name))}
    assert len(commands) > 0.8 * sum(case.has_toy for case in catalog.cases.values())
    for name, line in commands.items():
        typed, rest = parser.parse_known_args(shlex.split(line))
        assert rest == ["uv", "run", "pytest", name]
        selection, case = select_targets([typed.sdk], [typed.soc]), catalog.cases[name]
        assert selection.releases[0].is_published, line
        trials = plan(Catalog({name: case}), selection, [Flow(typed.flow or "onnxrt")])
        meeting = [t for t in trials if t.status().state in {"fails", "limit", "possible"}]
        assert any(typed.board or trial.variant.failure.stage != "board" for trial in meeting), line
        assert (typed.backend == "arm") == (case.header.component == "onnxruntime")
    assert "--flow tidlrt" in commands["deconv_config_flow"]
    assert "the suite cannot run the tvm flow" in article(site, "cases/tvm_deconv_dilation")


def test_a_repeat_command_runs_in_a_shell_as_printed(site, team_cases):
    line = repeat_commands(site, "team_grades")[-1]
    script = f'uv() {{ printf "%s\\n" "$@"; }}; {line}'
    unset = subprocess.run(["/bin/sh", "-c", script], env={}, capture_output=True, text=True)
    assert (unset.stdout, "your folder of cases" in unset.stderr) == ("", True)
    typed = subprocess.check_output(["/bin/sh", "-c", script], env={"CASES": team_cases}, text=True)
    assert "team_grades: A private case" in command("run", "--capture=sys", *typed.splitlines()[2:]).out


def test_an_observed_defect_is_ready_to_send_to_ti(site, catalog):
    name = "sub_from_constant_reversed"
    with zipfile.ZipFile(site / "cases" / name / f"{name}.zip") as archive:
        report, toy = archive.read("report.txt").decode(), toy_of(catalog.cases[name], "default", Flow.ONNXRT)
        assert [onnx.load_from_string(archive.read(f"{role}.onnx")) for role in ("toy", "twin")] == [
            toy.model,
            toy.twin.model,
        ]
        assert (np.load(archive.open("toy_inputs/x.npy"))[0] == toy.job.inputs[0]["x"]).all()
    assert "observed on a source build" in report
    assert re.search(r"toy.onnx: wrong-output.*\ntwin.onnx.*: ok", report)
    assert " ".join(report.split()) in words(article(site, f"cases/{name}"))
    assert "Send it to TI" not in article(site, "cases/tvm_deconv_dilation")


def test_the_home_page_leads_with_silent_defects_of_known_networks(site):
    listed = article(site, "").partition('class="silent"')[2].partition("</ul>")[0]
    assert "YOLOv8" in listed
    assert "observed on a source build" in listed
    assert listed.count("observed ") == listed.count("<li>")


def test_every_toy_is_drawn_with_a_suspect(site, catalog):
    for case in catalog.cases.values():
        assert ("◀ suspect" in article(site, f"cases/{case.id}")) == case.has_toy, case.id


def test_cases_are_related_both_ways(site):
    assert "cases/team_grades/" in section(site, "cases/team_markup", "Related cases")


def test_a_release_lists_its_issues_changes_and_sdk(site):
    assert "team_grades" in section(site, "releases/10_00_08_00", "Known issues")
    assert "team_grades" in section(site, "releases/10_01_04_00", "Inferred issues")
    assert "team_grades" not in article(site, "releases/10_01_04_00").partition("Inferred issues")[0]
    assert "team_grades" not in section(site, "releases/11_02_04_00", "Known issues")
    assert "10.1 AM62A" in words(section(site, "releases/11_00_07_00", "Processor SDK"))


def test_a_release_is_compared_with_the_sdk_before_and_keeps_its_notes_to_itself(site):
    page = article(site, "releases/11_00_06_00")
    assert "upgrade/?from=10_01_00_02&amp;to=11_00_06_00&amp;soc=am68a#newly-limited" in page
    assert "11_00_00_00" not in page
    assert "net_version" not in page


def test_a_case_names_chips_and_sdks_as_their_users_do(site):
    affected = words(section(site, "cases/team_grades", "Who is affected"))
    assert "TDA4VL" in affected
    assert re.search(r"fails, observed 11_01_06_00 SDK 11.1", affected)


def test_an_operator_lists_its_own_cases_with_their_socs_and_its_conditions(site):
    row = article(site, "operators/Abs").partition('data-case="team_grades"')[2].partition("</tr>")[0]
    assert "on AM68A, 11_01_06_00" in row
    assert "team_grades" not in article(site, "operators/Conv")
    conditions = section(site, "operators/Conv", "Conditions")
    assert conditions.count("<tr ") == len(rules_for("Conv"))
    assert "The weights must be a constant In the log: Unable to find initializer" in words(conditions)


def test_the_json_holds_every_case_and_only_what_its_schema_names(site, catalog):
    base, schema = (json.loads((site / name).read_bytes()) for name in ("cases.json", "cases.schema.json"))
    assert [case["id"] for case in base["cases"]] == list(catalog.cases)
    assert set(base) == set(schema["properties"])
    assert set(base["cases"][0]) == set(schema["$defs"]["ExportedCase"]["properties"])


@pytest.mark.parametrize("length", [3, 200])
def test_a_diagram_keeps_the_suspect_in_view_and_its_boxes_apart(length):
    steps = "\n".join(f"[n{i}] t{i + 1} = Add(t{i}, t{max(0, i - 2)})" for i in range(length))
    graph = view(parse(f"toy (float[1,4] t0) => (t{length}) {{ {steps} }}")).graph
    svg = ElementTree.fromstring(diagram(graph, frozenset({f"n{length - 2}"}))).find("svg")
    styles = [group.get("class") for group in svg.iter("g")]
    assert styles.count("node suspect") == 1
    assert styles.count("node") == min(length, MAX_NODES) - 1
    assert len({group.get("transform") for group in svg.iter("g")}) == len(styles)
