"""The qualification report in a browser, and on paper."""

import re

import pytest

from tests.qualify.test_saved_reports import CRASH, NEW, OLD, WRONG, result
from tests.support import command
from tidl_regress.results.report import RunReport

SOCS = ("am62a", "am67a", "am68a", "am68pa", "am69a")
LONG = "a_case_with_a_name_as_long_as_real_ones[and_a_variant]"
A4 = {"width": 700, "height": 1000}


@pytest.fixture
def report(browser, tmp_path, no_packaged_cases):
    results = []
    for sdk, soc in ((sdk, soc) for sdk in (OLD, NEW) for soc in SOCS):
        is_broken = (sdk, soc) == (NEW, SOCS[-1])
        results.append(
            result(sdk, WRONG, soc=soc, case=LONG) if is_broken else result(sdk, soc=soc, case=LONG)
        )
        results.append(result(sdk, CRASH if sdk == OLD else WRONG, soc=soc, case="milder"))
        results += [result(sdk, None, soc=soc, case=f"idle_{n}", verdict="NOT_RUN") for n in range(5)]
    RunReport.of(results).write(tmp_path / "run.json")
    command(
        "qualify", "--baseline", OLD, "--candidate", NEW, tmp_path / "run.json", "-o", tmp_path / "q.html"
    )
    page = browser.new_page(viewport=A4)
    page.goto((tmp_path / "q.html").as_uri())
    yield page
    page.close()


def test_it_prints_whole_links_to_its_evidence_and_adds_up(report):
    report.click("td >> text=regressed")
    assert "on am69a" in report.inner_text(":target")
    assert report.is_hidden("code >> text=idle_4")

    report.emulate_media(media="print")
    assert report.is_visible("code >> text=idle_4")
    edges = report.locator("td .tag").evaluate_all(
        "all => all.map((tag) => tag.getBoundingClientRect().right)"
    )
    assert 0 < min(edges) <= max(edges) <= A4["width"]

    totals = report.inner_text("dt:text('Results') + dd")
    whole, compared, regressed, milder, same, others, not_run = map(int, re.findall(r"\d+", totals))
    assert (whole, compared, others) == (compared + others, regressed + milder + same, not_run)
