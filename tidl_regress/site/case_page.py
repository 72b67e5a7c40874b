"""A case's page. Every one has the same headings."""

from collections.abc import Iterator, Mapping

from tidl_regress.catalog import Case
from tidl_regress.catalog.header import ALL_SOCS, Report
from tidl_regress.catalog.observations import Observation
from tidl_regress.catalog.toy import is_current
from tidl_regress.logs.signature import without_colour
from tidl_regress.outcome import Stage
from tidl_regress.site.entries import SERVED_SOCS, Entry
from tidl_regress.site.markup import (
    Content,
    Html,
    Page,
    bullets,
    callout,
    code_block,
    facts,
    heading,
    joined,
    link,
    markdown,
    prose,
    row,
    sentence,
    table,
    tag,
)
from tidl_regress.site.reproduce import reproduction
from tidl_regress.site.statuses import grid, history, legend, soc_link
from tidl_regress.targets import RELEASES, SOCS, release_id

_SAYS = {
    "fails": "Has the issue",
    "works": "Works",
    "fixed": "Fixed",
    "fix-promised": "Fix promised",
    "background": "Background",
}


def case_page(entry: Entry, related: Mapping[str, str]) -> Page:
    """`related` has titles by id."""
    case, header = entry.case, entry.case.header
    address = f"cases/{case.id}"
    excerpts = dict.fromkeys(without_colour(signature.shown) for signature in header.signatures)
    source = markdown(
        address,
        heading(case.title, tag("a", "Cases", href="/cases/"), case.id),
        _summary(case),
        "## What you see",
        prose(case.sections["What you see"]),
        *(tag("div.log", code_block(excerpt)) for excerpt in excerpts),
        "## Cause",
        prose(case.sections["Cause"]),
        "## What to do",
        tag("div.way-out", prose(case.sections["What to do"])),
        "## Who is affected",
        *_affected(entry),
        "## Reproduce it",
        *reproduction(entry),
        "## Sources",
        *_sources(case),
        "## Related cases",
        bullets(link("cases", name, title) for name, title in related.items()) if related else "None.",
    )
    text = [*map(_plain, case.sections.values()), *excerpts, *dict.fromkeys(r.source for r in header.reports)]
    terms = [*header.aliases, *header.operators, *header.keywords]
    return Page(address, case.title, source, [*text, case.id], terms, entry.toys.files if entry.toys else {})


def _plain(text: str) -> str:
    return " ".join(line for line in text.replace("`", "").splitlines() if not line.startswith("|"))


def _summary(case: Case) -> Html:
    header = case.header
    return facts(
        ("Kind", tag(f"span.kind.{header.kind}", header.kind)),
        ("Symptom", header.symptom.replace("-", " ")),
        ("Stage", header.stage),
        ("Component", "ONNX Runtime" if header.component == "onnxruntime" else None),
        ("Operators", joined(link("operators", name) for name in header.operators)),
        ("Flows", joined(header.flows)),
        ("Tracker", joined(header.aliases)),
        ("Toy", {"sourced": "from the sources", "guess": "a guess", None: "none"}[header.toy]),
        ("Trigger", header.trigger),
    )


def _affected(entry: Entry) -> Iterator[Html]:
    socs_by_history: dict[tuple[Html, ...], list[str]] = {}
    for soc in SERVED_SOCS:
        if lines := history(entry, soc):
            socs_by_history.setdefault(tuple(lines), []).append(soc)
    if socs_by_history:
        rows = (row(_named(socs), bullets(lines, "bare")) for lines, socs in socs_by_history.items())
        yield table(["SoC", "Releases"], rows, "affected")
    for report in entry.unplaced:
        named = report.version or ", ".join(report.releases)
        release = f"names “{named}”, which is not in the table of releases" if named else "names no release"
        socs = f" It is about {_socs(report)}." if report.socs else ""
        yield tag("p", f"A report {release}.{socs} ", tag("span.aside", f"({report.source})"))
    yield grid(entry)
    yield legend()
    if steps := dict.fromkeys(step for status in entry.statuses.values() for step in status.known.inferred):
        yield tag("p.aside", f"Why some of it is inferred: {'; '.join(steps)}.")
    yield tag(
        "p.aside", "A gap is a release with no tools for that SoC. The grid takes any flow and bit width."
    )
    for report in entry.case.header.reports:
        if report.conflict:
            words = tag("p", f"{report.source}: ", sentence(report.conflict))
            yield callout("warning", "A report conflicts with the offload rules", words)
    if observations := entry.case.observations:
        headings = ["Target", "Origin", "Model", "Outcome", "Day"]
        yield table(headings, (_observation(entry.case, seen) for seen in observations))


def _named(socs: list[str]) -> Content:
    aliases = ", ".join(SOCS[socs[0]].aliases).upper() if len(socs) == 1 else None
    return [joined(map(soc_link, socs)), tag("div.aside", aliases)]


def _observation(case: Case, seen: Observation) -> Html:
    backend = seen.backend.words + ("" if seen.backend.has_c7x else f" {seen.runtime}")
    backend += ", on a board" if seen.last_stage is Stage.BOARD else ""
    model = f"{'twin' if seen.twin else 'toy'} ({seen.variant}, {seen.flow})"
    stale = (
        None
        if is_current(case, seen)
        else tag("strong.stale", "Stale, and not counted: the toy has changed. ")
    )
    return row(
        f"{seen.sdk}, {seen.soc.upper()}",
        backend,
        model,
        [stale, str(seen.outcome)],
        tag("time", str(seen.day)),
    )


def _sources(case: Case) -> Iterator[Html]:
    by_source: dict[tuple[str, str | None], list[Report]] = {}
    for report in case.header.reports:
        by_source.setdefault((report.source, report.url), []).append(report)
    yield bullets(
        (
            [tag("a", name, href=url, rel="noreferrer") if url else name, bullets(map(_statement, reports))]
            for (name, url), reports in by_source.items()
        ),
        "sources",
    )
    if case.header.inferred:
        yield callout(
            "note", "Inferred here, and stated by no source", bullets(map(sentence, case.header.inferred))
        )


def _socs(report: Report) -> str:
    return ", ".join("every SoC" if soc == ALL_SOCS else soc.upper() for soc in report.socs)


def _statement(report: Report) -> Content:
    def release(name: str) -> Content:
        return link("releases", name) if name in RELEASES else name if release_id(name) else f"SDK {name}"

    releases = joined(map(release, report.releases))
    scope = {
        "releases": joined([releases, release(report.through)], " through ") if report.through else releases,
        "version": report.version and f"“{report.version}” in its own words",
        "socs": _socs(report),
        "flows": ", ".join(report.flows),
        "bits": ", ".join(f"{bits} bits" for bits in report.bits),
        "variants": ", ".join(f"variant {name}" for name in report.variants),
    }
    if not report.releases and not report.version and report.says != "background":
        scope["releases"] = "no release named"
    if not report.socs and report.says != "background":
        scope["socs"] = "no SoC named"
    stated = [
        [value, tag("em", " (inferred)") if name in report.inferred else None]
        for name, value in scope.items()
        if value
    ]
    return [
        tag("strong", _SAYS[report.says]),
        ", says the maker" if report.vendor else None,
        [": ", joined(stated, "; ")] if stated else None,
        ". ",
        report.note and sentence(report.note),
    ]
