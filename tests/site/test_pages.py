"""What the built pages say."""

import html
import json
import posixpath
import re
from xml.etree import ElementTree

import onnx
import pytest

from tidl_regress.catalog.toy import toy_of
from tidl_regress.graphs import parse
from tidl_regress.graphs.view import view
from tidl_regress.offload import rules_for
from tidl_regress.outcome import Flow
from tidl_regress.site.data import KnowledgeBase
from tidl_regress.site.diagram import MAX_NODES, diagram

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
    assert "pytest --sdk 11_01_06_00 --soc am68a team_grades" in part
    assert "add --cases" in words(part)
    assert re.findall(r">(\w+) ◀ suspect", part) == ["Abs"]
    toy = toy_of(catalog.cases["team_grades"], "default", Flow.ONNXRT)
    offered = [onnx.load(site / "cases/team_grades" / name) for name in re.findall(r'"([\w-]+\.onnx)"', part)]
    assert offered == [toy.model, toy.twin.model]


def test_a_command_says_when_the_flow_stands_in_its_way(site):
    assert "Add --flow tidlrt" in words(article(site, "cases/deconv_config_flow"))
    assert "The suite skips this toy" in article(site, "cases/tvm_deconv_dilation")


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
    changed = words(section(site, "releases/11_02_04_00", "What changed"))
    assert "A private case defect · wrong output AM68A ✕ fails, inferred ✓ works, observed" in changed
    assert "10.1 AM62A linux 10.01.00.05" in words(section(site, "releases/11_00_07_00", "Processor SDK"))


def test_socs_and_operators_list_their_own_cases(site):
    listed = [soc for soc in ("am62a", "am68a", "am68pa") if "team_grades" in article(site, f"socs/{soc}")]
    assert listed == ["am68a", "am68pa"]
    assert "TDA4VL" in article(site, "socs/am68a")
    assert "team_grades" in article(site, "operators/Abs")
    assert "team_grades" not in article(site, "operators/Conv")
    assert section(site, "operators/Conv", "Offload rules").count("<tr>") == 1 + len(rules_for("Conv"))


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
