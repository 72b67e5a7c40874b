"""Lists of cases, and the table of them all. assets/table.js filters its rows."""

from collections.abc import Iterable, Iterator, Sequence

from tidl_regress.catalog.status import Status
from tidl_regress.site.entries import SERVED_SOCS, TARGETS, Entry, by_look
from tidl_regress.site.markup import Html, Page, heading, joined, link, markdown, row, table, tag
from tidl_regress.site.statuses import code_line, legend, plain_badge, spans
from tidl_regress.targets import RELEASES, SOCS

_CODE_LINES = list(dict.fromkeys(map(code_line, RELEASES.values())))


def listing_order(entry: Entry) -> tuple[str, str]:
    """Defects, then limits, then set-up."""
    return entry.case.header.kind, entry.case.title.lower()


def case_cell(entry: Entry) -> Html:
    """A case's title, over its kind and symptom."""
    case, header = entry.case, entry.case.header
    labels = [tag(f"span.kind.{header.kind}", header.kind), header.symptom.replace("-", " "), *header.aliases]
    return tag("div.case", link("cases", case.id, case.title), tag("small", joined(labels, " · ")))


def case_list(entries: Iterable[Entry], soc: str | None = None) -> Html:
    """A table of cases, with the evidence for each on one SoC or on all."""
    rows = (
        row(
            case_cell(entry),
            joined(link("operators", name) for name in entry.case.header.operators),
            _evidence(entry, soc),
            data_kind=entry.case.header.kind,
            data_symptom=entry.case.header.symptom,
            data_operator="|".join(entry.case.header.operators),
        )
        for entry in sorted(entries, key=listing_order)
    )
    return table(["Case", "Operators", "Evidence, by code line"], rows, "cases")


def _evidence(entry: Entry, soc: str | None) -> Iterator[Html]:
    """Each kind of evidence for the issue. `data-targets` has a digit for each of `TARGETS`."""
    on_soc = {target: status for target, status in entry.affected.items() if soc in {None, target.soc.name}}
    for look, targets in sorted(by_look(on_soc).items(), key=lambda found: Status(*found[0]).rank):
        lines = spans(_CODE_LINES, {code_line(target.release) for target in targets})
        chosen = set(targets)
        digits = "".join("01"[target in chosen] for target in TARGETS)
        yield tag("div.evidence", plain_badge(look), tag("small", lines), data_targets=digits)
    # A limit of no release already holds on every one.
    if not on_soc or (entry.unplaced and soc is None and entry.case.header.kind != "limit"):
        words = "reported with no known release" if entry.unplaced else "no affected release known"
        yield tag("div.evidence", tag("small", words), data_socs=" ".join(entry.unplaced_socs))


def table_page(entries: Sequence[Entry]) -> Page:
    headers = [entry.case.header for entry in entries]
    filters = tag(
        "form.filters",
        _choice("release", ((name, name) for name in reversed([*RELEASES]))),
        _choice("soc", ((soc, " / ".join([soc, *SOCS[soc].aliases]).upper()) for soc in SERVED_SOCS), "SoC"),
        _choice("symptom", sorted({(each.symptom, each.symptom.replace("-", " ")) for each in headers})),
        _choice("operator", sorted({(name, name) for each in headers for name in each.operators})),
        _choice("kind", sorted({(each.kind, each.kind) for each in headers})),
        tag("button.md-button", "Clear", type="reset"),
        id="filters",
        data_targets=" ".join(map(str, TARGETS)),
    )
    source = markdown(
        "cases",
        heading("All cases"),
        filters,
        tag("p.aside", id="filter-summary", role="status"),
        case_list(entries),
        legend(),
        "Other tools can read all of this from [cases.json](../cases.json).",
    )
    return Page("cases", "All cases", source, has_contents=False)


def _choice(name: str, options: Iterable[tuple[str, str]], label: str | None = None) -> Html:
    listed = (tag("option", text, value=value) for value, text in [("", "Any"), *options])
    return tag("label", label or name.capitalize(), tag("select", listed, name=name))
