"""Every file that MkDocs is given: the manual, the assets, and what the site derives from a catalog."""

import operator
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from tidl_regress.catalog import Catalog
from tidl_regress.catalog.upgrade import Shift
from tidl_regress.checkout import CHECKOUT
from tidl_regress.errors import UserError
from tidl_regress.offload import COMMON_RULES, OPERATORS, Rule, rules_for
from tidl_regress.site import reproduce, statuses
from tidl_regress.site.answers import answer
from tidl_regress.site.data import data_files
from tidl_regress.site.diagram import diagram
from tidl_regress.site.entries import SERVED_SOCS, Entry
from tidl_regress.site.my_target import target_files
from tidl_regress.site.page import TEMPLATES, Page, has_page
from tidl_regress.site.releases import ReleaseView
from tidl_regress.site.search import search_files
from tidl_regress.targets import RELEASES, SOCS, release_id

MANUAL = CHECKOUT / "docs" if CHECKOUT else Path(__file__).parents[1] / "packaged_docs"
_ASSETS = Path(__file__).with_name("assets")
_LEADING = 8


def _message(rule: Rule) -> str:
    return re.sub(r"\{[^{}]*\}", "…", rule.message)


TEMPLATES.globals |= {"RELEASES": RELEASES, "SOCS": SOCS, "SERVED_SOCS": SERVED_SOCS}
TEMPLATES.globals |= {"OPERATORS": OPERATORS, "statuses": statuses, "reproduce": reproduce}
TEMPLATES.globals |= {f.__name__: f for f in (answer, diagram, release_id, rules_for, Shift)}
TEMPLATES.tests |= {
    "contains": operator.contains,
    "has_rule": lambda release, rule: rule.is_in(release),
    "offloads": lambda release, name: name in OPERATORS and release.since(OPERATORS[name].since),
}
TEMPLATES.filters["message"] = _message


def write_sources(catalog: Catalog, folder: Path) -> list[UserError]:
    """Fills a new folder. Returns why each case that is left out could not be read or built."""
    entries, broken = [], list(catalog.broken.values())
    for case in catalog.cases.values():
        try:
            entries.append(Entry.of(case))
        except UserError as error:
            broken.append(error)
    manual = {path.name: path.read_text("utf-8") for path in MANUAL.glob("*.md")}
    listed = sorted(entries, key=lambda entry: entry.order)
    pages = list(_pages(listed))
    files: dict[str, str | bytes] = {**manual, **data_files(entries), **search_files(entries, pages, manual)}
    files |= {"index.md": _home(manual["index.md"], listed), **target_files(listed)}
    files |= {f"assets/{path.name}": path.read_bytes() for path in _ASSETS.iterdir()}
    files |= {f"{page.address}/index.md": page.source for page in pages}
    for entry in entries:
        if entry.toys:
            files |= {f"cases/{entry.case.id}/{name}": data for name, data in entry.toys.files.items()}
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return broken


def _home(text: str, entries: Sequence[Entry]) -> str:
    """docs/index.md, with each comment that names a part of templates/home.html replaced by it."""
    silent = [entry for entry in entries if entry.is_silent][:_LEADING]
    parts = TEMPLATES.get_template("home.html").make_module({"silent": silent})
    return re.sub(r"<!-- (\w+) -->", lambda comment: getattr(parts, comment[1]).strip(), text)


def _pages(entries: Sequence[Entry]) -> Iterator[Page]:
    cases = {entry.case.id: entry.case for entry in entries}
    related: dict[str, dict[str, str]] = {name: {} for name in cases}
    for name, case in cases.items():
        for other in filter(cases.__contains__, case.header.related):
            related[name][other], related[other][name] = cases[other].title, case.title
    for entry, (name, case) in zip(entries, cases.items(), strict=True):
        yield Page(f"cases/{name}", case.title, "case.html", {"entry": entry, "related": related[name]})
    yield Page("cases", "All cases", "cases.html", {"entries": entries})
    yield Page("upgrade", "Should I upgrade?", "upgrade.html", {})

    views = [ReleaseView(release, entries) for release in RELEASES.values()]
    for view in views:
        yield Page(f"releases/{view.release}", f"TIDL tools {view.release}", "release.html", {"view": view})
    yield Page("releases", "Releases", "releases.html", {"views": views})

    for name, soc in SOCS.items():
        title = f"{name} ({', '.join(soc.aliases)})" if soc.aliases else name
        yield Page(f"socs/{name}", title.upper(), "soc.html", {"soc": soc, "entries": entries})
    yield Page("socs", "SoCs", "socs.html", {"entries": entries})

    by_operator: dict[str, list[Entry]] = {name: [] for name in OPERATORS}
    for entry in entries:
        for name in filter(has_page, entry.case.header.operators):
            by_operator.setdefault(name, []).append(entry)
    for name, own in by_operator.items():
        yield Page(f"operators/{name}", f"{name} operator", "operator.html", {"name": name, "entries": own})
    yield Page(
        "operators", "Operators", "operators.html", {"by_operator": by_operator, "rules": COMMON_RULES}
    )
