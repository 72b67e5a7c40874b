"""One strict build, with a team's cases laid over the packaged ones, and one browser.

It holds a sample of the packaged cases. With WHOLE_SITE set, as in .ci/run, it holds them all.
"""

import os
import shutil
from pathlib import Path
from unittest.mock import patch
from zlib import crc32

import pytest

from benchmarks.site_browser import chromium, served
from tests.site.team import write_team_cases
from tidl_regress.catalog import Catalog, load_catalog
from tidl_regress.site.build import build_site


@pytest.fixture(scope="session")
def team_cases(tmp_path_factory):
    root = tmp_path_factory.mktemp("team_cases")
    write_team_cases(root)
    return root


@pytest.fixture(scope="session")
def catalog(team_cases):
    whole = load_catalog([team_cases])
    # A case is in the sample if a test names it, or by a lot that no other case's coming changes.
    tests = " ".join(path.read_text("utf-8") for path in Path(__file__).parent.glob("*.py"))
    sample = {
        name: case for name, case in whole.cases.items() if name in tests or crc32(name.encode()) % 32 == 0
    }
    return whole if os.environ.get("WHOLE_SITE") else Catalog(sample, whole.broken)


@pytest.fixture(scope="session")
def site(catalog, tmp_path_factory):
    # In a subfolder, as on GitHub Pages, so that a link from the server's root would break.
    out = tmp_path_factory.mktemp("server") / "project"
    with patch("tidl_regress.site.build.load_catalog", return_value=catalog):
        build_site(out, strict=True)
    return out


# Playwright keeps an event loop running in this thread, so it is stopped before other tests start.
@pytest.fixture(scope="module")
def browser():
    if not shutil.which("chromium"):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("chromium is not on PATH")
    with chromium() as running:
        yield running


@pytest.fixture(scope="module")
def tab(browser, site):
    with served(site.parent) as address:
        tab = browser.new_page(base_url=f"{address}project/")
        tab.set_default_timeout(15_000)
        tab.faults = []

        def note_if_outside(request):
            if not request.url.startswith(address):
                tab.faults.append(f"outside request: {request.url}")

        tab.on("request", note_if_outside)
        tab.on("console", lambda message: message.type == "error" and tab.faults.append(message.text))
        tab.on("pageerror", lambda error: tab.faults.append(str(error)))
        yield tab


@pytest.fixture
def page(tab):
    """Every test in the browser also checks for console errors and outside requests."""
    tab.faults.clear()
    tab.set_viewport_size({"width": 1280, "height": 800})
    yield tab
    if tab.url.startswith("http") and tab.evaluate("localStorage.length + sessionStorage.length"):
        tab.evaluate("localStorage.clear(), sessionStorage.clear()")
        tab.goto("about:blank")
    assert tab.faults == []
