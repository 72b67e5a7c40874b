import gzip
import json
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

from benchmarks.pasting import PASTED
from benchmarks.site_browser import paste
from tests.site.team import MARKUP, MARKUP_LOG
from tests.triage.logs import LOGS
from tidl_regress.catalog import load_catalog
from tidl_regress.catalog.search import rank
from tidl_regress.files import HOME_VARIABLE
from tidl_regress.logs.signature import MAX_GAP
from tidl_regress.site.log_box import log_box_data
from tidl_regress.triage import load_index, triage
from tidl_regress.triage.clues import generic_lines

SEARCHES = {
    "TIDL-6889": "cases/grouped_deconv",
    "deconv garbage": "cases/grouped_deconv",
    "ConvTranspose group": "cases/grouped_deconv",
    "Pad (along width) greater than the MMA width": "cases/depthwise_wide_pad",
    "allowedNode.txt": "cases/allowed_node_file_missing",
    "buffer overflow detected": "cases/long_names_buffer_overflow",
    "sTIDL_IOBufDesc_t": "cases/artifacts_firmware_mismatch",
    "TDA4VL": "socs/am68a",
    "11_00_07_00": "releases/11_00_07_00",
    "11.00.07.00": "releases/11_00_07_00",
    "zyzzyva": "cases/team_markup",
    "TIDL-3845": "cases/compile_and_infer_in_one_process",
    "DIM Error - For Tensor 7, Dim 3 is -1": "cases/lstm_dim_error",
    "C++ status == true was false": "cases/cpp_provider_status_false",
}


def at_home(page):
    """Loading the search index takes a second, so the page is kept where it is already open."""
    if urlsplit(page.url).path != "/project/":
        page.goto("./")


def search(page, words):
    at_home(page)
    page.fill(".search input", words)
    expect(page.locator("#search-results")).to_have_attribute("data-query", words)
    links = page.locator("#search-results a").evaluate_all("all => all.map(a => a.pathname)")
    page.fill(".search input", "")
    return [link.removeprefix("/project/").rstrip("/") for link in links]


@pytest.mark.parametrize("words", SEARCHES)
def test_search_has_the_page_in_its_top_three(page, words):
    assert SEARCHES[words] in search(page, words)[:3]


def test_the_browser_ranks_cases_as_the_command_does(page, catalog):
    queries = [
        "freezes on the EVM",
        "deconvoluton garbage",
        "16 bit quantisation isn't right",
        "deny_list 卷积",
    ]
    queries += ["TDA4VL 3-D conv", "constructor", *[*SEARCHES][1:7]]
    at_home(page)
    found = page.evaluate(
        """async (queries) => {
            const { Ranking } = await import(new URL("assets/ranking.js", location));
            const { cases, rules } = await (await fetch("assets/search.json")).json();
            const ranking = new Ranking(cases, rules);
            return queries.map((query) => ranking.rank(query).map((each) => each.id));
        }""",
        queries,
    )
    assert found == [[case.id for case in rank(catalog.cases.values(), query)] for query in queries]


def test_every_typed_letter_counts_and_enter_opens_the_first_result(page):
    page.goto("./")
    page.locator(".search input").press_sequentially("buffer overflow")
    expect(page.locator("#search-results")).to_have_attribute("data-query", "buffer overflow")
    page.fill(".search input", "TIDL-6888")
    expect(page.locator("#search-results")).to_have_text("No case has the tracker id TIDL-6888.")
    page.fill(".search input", "TIDL-6889")
    page.keyboard.press("Enter")
    page.wait_for_url("**/cases/grouped_deconv/")


@pytest.mark.parametrize(
    ("name", "content", "said"),
    [
        ("compile.log.gz", gzip.compress(" ".join(LOGS).encode()), "is not text"),
        ("model.onnx", b"\x08\x07 buffer overflow detected", "use scan"),
        ("compile.log", b"", "is empty"),
        ("compile.log", b"All is well.", "scan your model"),
        ("compile.log", b"*** buffer overflow detected ***: python terminated", "A match is a lead"),
    ],
    ids=["archive", "model", "empty", "healthy", "known"],
)
def test_a_chosen_file_is_read_or_refused_for_what_it_is(page, name, content, said):
    at_home(page)
    page.set_input_files("#log-file", {"name": name, "mimeType": "text/plain", "buffer": content})
    expect(page.locator("#log-results")).to_contain_text(said)
    assert page.locator("#log-results a").count() or not content


def test_a_copy_button_takes_the_commands_alone(page):
    page.context.grant_permissions(["clipboard-read"])
    page.goto("scan/")
    block = page.locator("pre", has_text="$ tidl-regress scan model.onnx --sdk 09_02_09_00,11_00_06_00")
    block.locator("button").click()
    copied = page.evaluate("navigator.clipboard.readText()")
    assert copied == "tidl-regress scan model.onnx --sdk 09_02_09_00,11_00_06_00 --soc TDA4VL"


def test_an_example_search_runs_at_a_click(page):
    at_home(page)
    page.click(".chips >> text=TIDL-6889")
    expect(page.locator("#search-results")).to_contain_text("Grouped ConvTranspose")
    page.keyboard.press("Escape")


def test_a_pasted_forum_post_finds_its_case_and_sends_nothing(page):
    post = (
        "Hi, my DeepLab compiles at 8 bits, but at 16 I get\r\n> \x1b[31m[TIDL Import]  UNSUPPORTED: "
        "For Depthwise convolution layer, Pad (along width) greater\xa0than the\r\n"
        "MMA width is not supported\x1b[0m Any idea?"
    )
    at_home(page)
    assert paste(page, "VX_ZONE_ERROR:Enabled") == []
    expect(page.locator("#log-results")).to_contain_text("No known signature")
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    assert paste(page, post) == ["depthwise_wide_pad"]
    expect(page.locator(".match")).to_contain_text("Compile at 8 bits")
    assert requests == []


@pytest.mark.parametrize("encodings", [("utf-16", "utf-16-le"), ("utf-16", "utf-8"), ("utf-8", "utf-16-le")])
def test_a_dropped_file_is_read_in_utf_16_and_in_a_mixture(page, encodings):
    at_home(page)
    paste(page, "nothing yet")
    lines = ("A first run\r\n", "*** buffer overflow detected ***: python terminated\r\n")
    saved = b"".join(map(str.encode, lines, encodings))
    dragged = page.evaluate_handle(
        """(bytes) => {
            const dragged = new DataTransfer();
            dragged.items.add(new File([new Uint8Array(bytes)], "compile.log"));
            return dragged;
        }""",
        list(saved),
    )
    page.dispatch_event("#log", "drop", {"dataTransfer": dragged})
    expect(page.locator(".match-title[href*=long_names_buffer_overflow]")).to_be_visible()


def test_the_browser_matches_logs_as_triage_does(page, team_cases, tmp_path, monkeypatch):
    catalog = load_catalog([team_cases])
    excerpts = [signature.shown for case in catalog.cases.values() for signature in case.header.signatures]
    breaks = ["\r\n", "\x1c", "\x1f", "\x85", "\u2028", "\ufeff", "\u200b", " \x1b[1;31m "]
    clutter = [
        "2026-01-02T03:04:05.678Z",
        "[Jan 2 03:04:05]",
        "[  12.345]",
        "12.3 s:",
        "[===>  ] 40 %",
        "12:3",
    ]
    clutter += ["calibrate: 50%|██  | 1/2 [00:01<00:01]\n", "[03:04:05] 1.5s:"]
    breaks += [f"\n{each} " for each in clutter]
    logs = [*excerpts, "\n".join(excerpts), *(MARKUP_LOG.replace(" ", each) for each in breaks)]
    logs += [*LOGS, *(form("\n".join(LOGS[::3])) for form in PASTED.values())]
    logs += [" ".join(excerpts[start::7]) for start in range(7)]
    logs += [text.replace(" [...]", "") for line in generic_lines() for text in line.texts]
    logs += ["see tidl-6889.", "TIDL-68890", "xTIDL-6889", "见TIDL-6889的"]
    first, second = catalog.cases["team_markup"].header.signatures[0].fragments
    logs += [first + filler * gap + second for filler in "x😀" for gap in (MAX_GAP, MAX_GAP + 1)]
    logs += [second + first]
    at_home(page)
    found = page.evaluate(
        """async ([logs, json]) => {
            const { matchLog } = await import(new URL("assets/signatures.js", location));
            const known = JSON.parse(json);
            return logs.map((log) => matchLog(log, known).map((each) => [each.id, each.level, each.role]));
        }""",
        [logs, json.dumps(log_box_data([*catalog.cases.values()]))],
    )
    monkeypatch.setenv(HOME_VARIABLE, str(tmp_path))
    index = load_index([team_cases])
    assert found == [[[m.case, m.level, m.role] for m in triage(log, index).matches] for log in logs]
    assert [bool(cases) for cases in found[-5:]] == [True, False, True, False, False]


def test_markup_stays_text(page):
    def is_inert():
        return page.evaluate("!window.ran && !document.querySelector('img[src=x], [onmouseover]')")

    at_home(page)
    assert paste(page, MARKUP_LOG) == ["team_markup"]
    assert page.inner_text(".match-title") == MARKUP
    assert search(page, "zyzzyva") == ["cases/team_markup"]
    assert is_inert()
    page.goto("cases/")
    assert page.inner_text(".case > a[href*=team_markup]") == MARKUP
    assert is_inert()
    page.goto("cases/team_markup/")
    assert page.inner_text("h1") == MARKUP
    assert page.title().startswith(MARKUP)
    assert page.text_content(".log code") == MARKUP_LOG
    assert "<script>window.ran=1</script>" in page.inner_text(".way-out")
    assert page.locator("article h2").count() == 7
    assert page.locator("article :is(script, img, a[href^=javascript])").count() == 0
    assert is_inert()


def test_grades_differ_by_more_than_colour(page):
    page.goto("cases/team_grades/")
    looks = page.locator(".status-grid .status").evaluate_all(
        """all => Object.fromEntries(all.map((bar) => {
            const style = getComputedStyle(bar);
            const outlined = !style.borderTopColor.endsWith(", 0)");
            const filled = style.backgroundColor.startsWith("rgb(") && style.fontWeight > 400;
            const look = String([outlined && style.borderTopStyle, filled, style.backgroundImage !== "none"]);
            return [[...bar.classList].at(-1), look];
        }))"""
    )
    assert set(looks) == {"observed", "reported", "inferred", "promised", "predicted", "unknown"}
    assert len(set(looks.values())) == 6


@pytest.mark.parametrize(
    "address",
    [
        "./",
        "cases/",
        "cases/depthwise_wide_pad/",
        "releases/11_00_07_00/",
        "operators/Conv/",
        "upgrade/?from=9.2&soc=am68a",
    ],
)
def test_pages_fit_a_phone(page, address):
    page.set_viewport_size({"width": 375, "height": 700})
    page.goto(address)
    page.wait_for_selector("tbody[id], .shift, .answer, .rules", state="attached")
    assert page.evaluate("document.documentElement.scrollWidth") <= 375
