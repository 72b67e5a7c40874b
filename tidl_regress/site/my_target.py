"""What the browser needs to answer for the reader's target. It looks these up, and derives no status."""

import json
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import product
from typing import Any

from tidl_regress.catalog.evidence import State
from tidl_regress.catalog.status import Grade, Status
from tidl_regress.catalog.upgrade import Shift, offloaded_operators, shift
from tidl_regress.errors import UserError
from tidl_regress.site.answers import ANY, GROUPS, Answer, answer
from tidl_regress.site.entries import SERVED_SOCS, Entry
from tidl_regress.targets import RELEASES, SOCS, find_releases, names, select_targets
from tidl_regress.targets.table import TABLE, numbers


def target_files(entries: Sequence[Entry]) -> dict[str, str]:
    content = {"names": _names(), "upgrade": _upgrade(entries)}
    content |= {f"answers/{soc}": _answers(entries, soc) for soc in (ANY, *SERVED_SOCS)}
    return {f"assets/{name}.json": json.dumps(each, separators=(",", ":")) for name, each in content.items()}


def _answers(entries: Sequence[Entry], soc: str) -> dict[str, Any]:
    """Each case has, for each release, a place in the list of distinct answers."""
    releases = [ANY, *(name for name, each in RELEASES.items() if soc in (ANY, *each.served))]
    places: dict[Answer, int] = {}
    cases = {
        entry.case.id: [places.setdefault(answer(entry, soc, name), len(places)) for name in releases]
        for entry in entries
    }
    return {"releases": releases, "cases": cases, "answers": [each._asdict() for each in places]}


def _names() -> dict[str, Any]:
    return {
        "groups": GROUPS,
        "patterns": {"version": names.VERSION.pattern, "starterKit": names.STARTER_KIT},
        "socs": {name: soc.uses_tools_of or soc.name for name, soc in names.SOC_NAMES.items()},
        "unserved": {name: soc.note for name, soc in SOCS.items() if name not in SERVED_SOCS},
        "versions": dict(_versions()),
        "suggested": [
            *reversed(TABLE["sdk"]),
            *(n for n in reversed([*RELEASES]) if RELEASES[n].is_published),
        ],
        "newest": {
            soc: [
                name for name, each in RELEASES.items() if each.row["kind"] == "default" and soc in each.socs
            ][-1]
            for soc in SERVED_SOCS
        },
    }


def _versions() -> Iterator[tuple[str, dict[str, str]]]:
    """Every version that the commands accept, as plain numbers, with its release on each SoC."""
    exact = (v for by_soc in TABLE["sdk"].values() for row in by_soc.values() for v in row.values())
    spelt = {numbers(name) for name in (*RELEASES, *TABLE["sdk"], *exact)}
    for parts in sorted({(*each, 0)[:length] for each in spelt for length in (2, 3, 4)}):
        version, releases = ".".join(map(str, parts)), {}
        with suppress(UserError):
            releases[ANY] = find_releases(version)[0].id
        for soc in SERVED_SOCS if releases else ():
            with suppress(UserError):
                releases[soc] = select_targets([version], [soc]).targets[0].release.id
        if releases:
            yield version, releases


def _upgrade(entries: Sequence[Entry]) -> dict[str, Any]:
    looks = {f"{state} {grade}": Status(state, grade) for state, grade in product(State, Grade)}
    return {
        "shifts": [
            {"name": each, "heading": each.heading, "meaning": each.meaning, "isChange": each.is_change}
            for each in Shift
        ],
        "table": {old: {new: shift(looks[old], looks[new]) for new in looks} for old in looks},
        "operators": {name: offloaded_operators(release) for name, release in RELEASES.items()},
        "runtimes": {name: release.runtime for name, release in RELEASES.items()},
        "cases": [
            {"id": case.id, "title": case.title, "kind": case.header.kind, "symptom": case.header.symptom}
            for case in (entry.case for entry in entries)
        ],
    }
