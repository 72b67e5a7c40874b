"""Draws statuses. A sign gives the state and a border gives the grade, so neither rests on colour."""

from collections.abc import Callable, Container, Iterator, Sequence
from functools import cache, partial
from itertools import groupby

from tidl_regress.catalog.evidence import State
from tidl_regress.catalog.status import Grade, Status
from tidl_regress.site.entries import SERVED_SOCS, Entry, Look, by_look
from tidl_regress.site.markup import Content, Html, bullets, joined, link, tag
from tidl_regress.targets import RELEASES, SOCS, Release, Target

_SIGNS = {
    State.FAILS: "✕",
    State.LIMIT: "▲",
    State.POSSIBLE: "~",
    State.NOT_OFFLOADED: "↓",
    State.WORKS: "✓",
    State.UNKNOWN: "?",
}
_COLUMNS_FOR_WORDS = 7
_GRADES = {
    Grade.OBSERVED: "this suite ran the toy and saw it",
    Grade.SOURCE_BUILD: "observed on a source build, which has no memory planner and no C7x kernels",
    Grade.REPORTED: "a source says so",
    Grade.INFERRED: "follows from other evidence",
    Grade.PROMISED: "nothing confirms the fix yet",
    Grade.PREDICTED: "follows from the offload rules",
    Grade.UNKNOWN: "no evidence either way",
}


def _sign(status: Status) -> str:
    return "◇" if status.grade is Grade.PROMISED else _SIGNS[status.state]


def badge(status: Status, words: str | None = None, title: str | None = None) -> Html:
    text = f"{_sign(status)} {status.label if words is None else words}".strip()
    return tag(f"span.status.{status.state}.{status.grade}", text, title=title or str(status))


@cache
def plain_badge(look: Look) -> Html:
    return badge(Status(*look), title=_GRADES[look[1]])


@cache
def legend() -> Html:
    def sample(grade: Grade, meaning: str) -> Html:
        name = "fix promised" if grade is Grade.PROMISED else grade.replace("-", " ")
        return joined([tag(f"span.status.{grade}", name), meaning], " ")

    signs = joined((f"{sign} {state}" for state, sign in _SIGNS.items()), "\N{EM SPACE}")
    return bullets([*(sample(*each) for each in _GRADES.items()), signs], "legend")


def grid(entry: Entry) -> Html:
    """Releases across and SoCs down. Neighbours that agree share one bar."""
    rows = (tag("tr", tag("th", soc_link(soc), scope="row"), _bars(entry, soc)) for soc in SERVED_SOCS)
    return tag("div.scrolls", tag("table.status-grid", _grid_head(), tag("tbody", rows)), tabindex=0)


@cache
def _grid_head() -> Html:
    names = (tag("th", link("releases", name), scope="col") for name in RELEASES)
    return tag("thead", tag("tr", tag("td"), names))


def _bars(entry: Entry, soc: str) -> Iterator[Html]:
    cells = [(release, entry.statuses.get(Target(release, SOCS[soc]))) for release in RELEASES.values()]
    for _, alike in groupby(cells, key=lambda cell: cell[1] and cell[1].rank):
        releases, statuses = zip(*alike, strict=True)
        span = _span(releases[0], releases[-1])
        if not (status := statuses[0]):
            yield tag("td", colspan=len(releases), title=f"{span}: no tools for this SoC")
            continue
        detail = f"{span}: {'; '.join(dict.fromkeys(map(str, (status, statuses[-1]))))}"
        bar = badge(status, None if len(releases) >= _COLUMNS_FOR_WORDS else "", detail)
        yield tag("td", bar, colspan=len(releases), aria_label=f"{span}: {status.label}")


def _span(first: Release, last: Release) -> str:
    return first.id if first == last else f"{first} to {last}"


def spans(names: Sequence[str], chosen: Container[str], spell: Callable[[str], Content] = str) -> Html:
    """The chosen names as ranges. A range never hides a name that is not chosen."""
    runs = [list(run) for is_chosen, run in groupby(names, key=chosen.__contains__) if is_chosen]
    return joined(
        tag("span.range", joined(map(spell, dict.fromkeys((run[0], run[-1]))), " to ")) for run in runs
    )


def history(entry: Entry, soc: str) -> list[Html]:
    """All that is known on one SoC: a line for each kind of status, with its releases."""
    on_soc = {target: status for target, status in entry.statuses.items() if target.soc.name == soc}
    served, spell = [target.release.id for target in on_soc], partial(link, "releases")
    return [
        joined(
            [plain_badge(look), tag("span", spans(served, {target.release.id for target in targets}, spell))],
            " ",
        )
        for look, targets in by_look(on_soc).items()
    ]


def soc_link(name: str) -> Html:
    return tag("a", name.upper(), href=f"/socs/{name}/", title=", ".join(SOCS[name].aliases).upper() or None)


def code_line(release: Release) -> str:
    return ".".join(map(str, release.line))
