"""Am I affected, and should I upgrade? The browser's answers are held to the commands'."""

import json
from urllib.parse import urlsplit

from playwright.sync_api import expect

from tests.support import command
from tidl_regress.catalog.status import status
from tidl_regress.errors import UserError
from tidl_regress.targets import RELEASES, find_target
from tidl_regress.targets.names import SOC_NAMES


def pick(page, sdk, chip):
    page.fill(".target [name=sdk]", sdk)
    page.fill(".target [name=soc]", chip)
    page.keyboard.press("Tab")


def listed(page):
    """Each shown case's group, status and note."""
    page.wait_for_selector("table.cases tbody[id]")
    return page.locator("tr[data-case]").evaluate_all(
        """rows => Object.fromEntries(rows.map((row) => [
            row.dataset.case,
            [row.parentNode.id, ...[...row.lastElementChild.children].map((each) => each.textContent)],
        ]))"""
    )


def test_the_site_takes_the_names_that_the_commands_take(page):
    sdks = [
        *RELEASES,
        "9.2",
        "SDK 09.02.00.05",
        "psdk-10.1",
        "11.2",
        "11.2.1",
        "11.0.7",
        "9.3",
        "nine",
        "8.6.0",
    ]
    chips = [*SOC_NAMES, "TDA4VL-Q1", "SK-AM68", "J721EXSOMXEVM", "am62a tda4vm", "constructor", "tda4"]
    typed = [(sdk, chip) for sdk in sdks for chip in ("am62a", "j722s")] + [("10.1", chip) for chip in chips]

    def found(sdk, chip):
        try:
            return str(find_target(sdk, chip))
        except UserError:
            return None

    page.goto("socs/")
    in_browser = page.evaluate(
        """async (typed) => {
            const { resolve } = await import(new URL("../assets/target.js", location));
            const names = await (await fetch("../assets/names.json")).json();
            return typed.map(([sdk, soc]) => {
                try {
                    const target = resolve({ sdk, soc }, names);
                    return `${target.release}/${target.soc}`;
                } catch (error) {
                    return error instanceof RangeError ? null : String(error);
                }
            });
        }""",
        typed,
    )
    assert in_browser == [found(*each) for each in typed]


def test_the_home_page_leads_to_a_scan_a_fix_and_an_upgrade(page, catalog):
    page.goto("./")
    pick(page, "9.2", "TDA4VL-Q1")
    for verb in ("scan model.onnx", "fix model.onnx -o fixed.onnx"):
        copied = f"uv run tidl-regress {verb} --sdk 09_02_06_00 --soc am68a"
        expect(page.locator(".for-my-target")).to_contain_text(copied)
    page.click("#answer >> text=/^Affected/")
    target = find_target("9.2", "am68a")
    assert {name: label[2:] for name, (_, label, _) in listed(page).items()} == {
        name: status(case, target).label for name, case in catalog.cases.items()
    }
    page.click("#affected >> text=Grouped ConvTranspose returns")
    expect(page.locator("#answer")).to_contain_text("Affected: tools 09_02_06_00 on AM68A ✕ fails, reported")
    page.click("text=Would an upgrade help?")
    page.fill(".upgrade [name=to]", "11.0")
    page.keyboard.press("Enter")
    expect(page.locator("#newly-limited #grouped_deconv")).to_contain_text("not offloaded")


def test_the_upgrade_page_sorts_cases_as_the_command_does(page, catalog, team_cases):
    move = ("--from", "10.0", "--to", "11.2", "--soc", "tda4vl")
    told = json.loads(command("cases", *move, "--cases", team_cases, "--json").out)
    page.goto("upgrade/?from=10.0&to=11.2&soc=tda4vl")
    page.wait_for_selector(".shift")
    shown = page.locator(".shift tr[id]").evaluate_all(
        "all => all.map((r) => [r.id, r.closest('details').id])"
    )
    assert dict(shown) == {case["id"]: case["shift"] for case in told["cases"] if case["id"] in catalog.cases}
    operators = page.locator("#newly-offloaded .chips a").all_text_contents()
    assert operators == told["predicted_operators"]["newly-offloaded"]
    page.fill(".upgrade [name=to]", "11.7")
    page.keyboard.press("Enter")
    expect(page.locator("#upgrade-results")).to_have_text("Unknown SDK or tools release “11.7”.")


def test_unknown_is_not_clean_and_a_filter_agrees_with_the_soc_page(page):
    page.goto("socs/am62a/")
    on_its_page = listed(page)
    assert on_its_page["team_grades"] == ["possible", "~ possible", "unknown here, fails on AM68A"]
    page.goto("cases/?soc=am62a")
    assert listed(page) == on_its_page
    page.select_option("select[name=operator]", "Abs")
    expect(page.locator("#filter-summary a[href='#possible']")).to_contain_text("May be affected")
    assert urlsplit(page.url).query == "soc=am62a&operator=Abs"
    page.reload()
    assert "team_grades" in listed(page)
    assert "grouped_deconv" not in listed(page)


def test_a_case_that_works_is_not_counted_as_possible_and_a_wrong_name_is_named(page):
    page.goto("cases/?release=11_02_04_00&soc=TDA4VL&operator=Abs&kind=bug")
    assert listed(page)["team_grades"][:2] == ["clear", "✓ works, observed"]
    expect(page.locator("#filter-summary")).to_contain_text("The unknown kind “bug” is ignored.")
    pick(page, "11.0", "am62a")
    expect(page.locator("#target-said")).to_contain_text("11_00_06_00 has no tools for AM62A")
    pick(page, "<b>nine", "")
    expect(page.locator("#target-said")).to_contain_text("Unknown SDK or tools release “<b>nine”")


def test_an_operator_shows_the_conditions_of_my_target(page):
    page.goto("operators/ConvTranspose/?sdk=11.0&soc=tda4vl")
    expect(page.locator(".answer:visible")).to_contain_text("Your tools offload ConvTranspose")
    expect(page.locator(".rules >> text=Only one group")).to_be_visible()
    pick(page, "9.2", "tda4vl")
    expect(page.locator(".rules >> text=Only one group")).to_be_hidden()
