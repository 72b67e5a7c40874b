"""Turns what people type into releases, SoCs and targets."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache

from tidl_regress.errors import UserError, nearest
from tidl_regress.targets.table import (
    NEWEST,
    RELEASES,
    SOCS,
    TABLE,
    Release,
    Soc,
    Target,
    new_release,
    numbers,
)

VERSION = re.compile(
    r"(?:(?:processor|p?sdk|rel|tidl|tools|[rv])[ ._-]*)*([0-9]{1,2}(?:[._-][0-9]{1,2}){1,3})", re.I
)
STARTER_KIT = r"^\s*sk-(am6[89])\b"
"""TI's starter kits SK-AM68 and SK-AM69 carry the A parts."""
SOC_NAMES = {alias: soc for soc in SOCS.values() for alias in (soc.name, *soc.aliases)}


@dataclass(frozen=True)
class Selection:
    targets: tuple[Target, ...]
    """Ancestors before descendants."""
    notes: tuple[str, ...]
    """What was resolved or assumed on the way; every front shows these."""

    @property
    def releases(self) -> tuple[Release, ...]:
        return tuple(dict.fromkeys(target.release for target in self.targets))

    def before(self, target: Target) -> Target | None:
        """Its nearest ancestor here on the same SoC. A side branch is no evidence for it."""
        ancestors = (Target(release, target.soc) for release in target.release.lineage[1:])
        return next((ancestor for ancestor in ancestors if ancestor in self.targets), None)


def release_id(typed: str) -> str | None:
    """`11.0.7.0` as `11_00_07_00`, whether or not there is such a release."""
    parts = _version(typed)
    return _spell(parts) if len(parts) == 4 else None


def find_releases(typed: str, known: Mapping[str, Release] = RELEASES) -> list[Release]:
    """The release that a name means or, for a Processor SDK, its default tools (which can go by SoC)."""
    parts = _version(typed)
    if len(parts) == 4 and _spell(parts) in known:
        return [known[_spell(parts)]]
    if sdk := _sdk_line(parts):
        paired = [release for release in RELEASES.values() if sdk in release.row.get("sdk", ())]
        return [release for release in paired if release.row["kind"] == "default"] or paired[:1]
    if len(parts) == 3 and _spell((*parts, 0)) in known:
        return [known[_spell((*parts, 0))]]
    hint = "For a new release, register its tools first: tidl-regress tools add." if len(parts) == 4 else ""
    raise UserError(f"Unknown release {typed!r}. {nearest(_spell(parts) or typed, reversed([*known]))}", hint)


def find_release(typed: str, known: Mapping[str, Release] = RELEASES) -> Release:
    return find_releases(typed, known)[0]


def with_unlisted(typed: Iterable[str], known: Mapping[str, Release] = RELEASES) -> Mapping[str, Release]:
    """`known`, and each typed release that is well formed and that it lacks, as a child of the next lower.

    This is for commands that only look things up. One that runs tools must know what they are.
    """
    versions = [parts for parts in map(_version, entries(typed)) if len(parts) == 4 and not _sdk_line(parts)]
    unlisted = [name for name in map(_spell, versions) if name not in known and name > min(known)]
    return {**known, **{name: new_release(name, known=known) for name in unlisted}}


def find_soc(typed: str) -> Soc:
    """The SoC whose tools a chip, part number or board name needs."""
    spelt = re.sub(STARTER_KIT, r"\1a", typed.lower())
    # An X ends the chip's name in a board's part number, as in J721EXSOMXEVM.
    words = [word.partition("x")[0] for word in re.split(r"[^a-z0-9]+", spelt)]
    found = {SOCS[soc.uses_tools_of or soc.name] for word in words if (soc := SOC_NAMES.get(word))}
    if len(found) != 1:
        raise UserError(f"Unknown SoC {typed!r}. {nearest(typed.lower(), SOC_NAMES)}")
    return found.pop()


def find_target(release: str, soc: str, known: Mapping[str, Release] = RELEASES) -> Target:
    return select_targets([release], [soc], known).targets[0]


def select_targets(
    releases: Iterable[str], socs: Iterable[str] = (), known: Mapping[str, Release] = RELEASES
) -> Selection:
    """Every named release on every named SoC. No SoC, or `all`, means those that the release serves.

    Each entry may be a comma-separated list.
    """
    soc_names = entries(socs)
    wanted = [] if "all" in map(str.lower, soc_names) else [find_soc(name) for name in soc_names]
    targets: list[Target] = []
    notes: list[str] = []
    for typed in entries(releases):
        candidates = find_releases(typed, known)
        served = sorted({name for release in candidates for name in release.served})
        for soc in wanted or [SOCS[name] for name in served]:
            target = Target(_serving(candidates, soc), soc)
            targets.append(target)
            notes += _notes(typed, target)
    if not targets:
        raise UserError("Name a release, such as 11_00_07_00, or a Processor SDK, such as 9.2.")
    ordered = sorted(set(targets), key=lambda target: (target.release.order, target.soc.name))
    return Selection(tuple(ordered), tuple(dict.fromkeys(notes)))


def every_target(socs: Iterable[str], known: Mapping[str, Release] = RELEASES) -> Sequence[Target]:
    """These SoCs on every release that serves them."""
    if "all" in map(str.lower, names := entries(socs)):
        return select_targets(known, (), known).targets
    targets: list[Target] = []
    for soc in map(find_soc, names):
        if not (serving := [release for release in known.values() if soc.name in release.served]):
            raise UserError(f"No release serves {soc}. {soc.note}")
        targets += [Target(release, soc) for release in serving]
    return targets


def is_span(typed: str) -> bool:
    return typed.lower() == "all" or ".." in typed


def spanned(typed: str, socs: Iterable[str], known: Mapping[str, Release] = RELEASES) -> Sequence[Target]:
    """The targets for `all`, or for `FIRST..LAST`. An end may be left out. An SDK is all its releases."""
    first, _, last = map(str.strip, (".." if typed.lower() == "all" else typed).partition(".."))
    found = every_target(socs, known)
    if first:
        oldest = min((each.line, each.id) for each in _of_sdk(first, known))
        found = [target for target in found if (target.release.line, target.release.id) >= oldest]
    if last:
        newest = max((each.line, each.id) for each in _of_sdk(last, known))
        found = [target for target in found if (target.release.line, target.release.id) <= newest]
    if not found:
        raise UserError(
            f"No release in {typed} serves that SoC. A range goes from old to new, as in 9.2..11.0."
        )
    return found


def _of_sdk(typed: str, known: Mapping[str, Release]) -> list[Release]:
    return [each for each in known.values() if each.line == _version(typed)] or find_releases(typed, known)


def entries(lists: Iterable[str]) -> list[str]:
    return [entry.strip() for listed in lists for entry in listed.split(",") if entry.strip()]


def _version(typed: str) -> tuple[int, ...]:
    match = VERSION.fullmatch(typed.strip())
    return numbers(match[1]) if match else ()


def _spell(parts: tuple[int, ...]) -> str:
    return "_".join(f"{part:02}" for part in parts)


@cache
def _sdk_line(parts: tuple[int, ...]) -> str | None:
    """The SDK line for 9.2, 9.2.0 or one of its exact versions, such as 09.02.00.05."""
    for line, by_soc in TABLE["sdk"].items():
        major, minor, patch = (*numbers(line), 0)[:3]
        exact = {numbers(v) for soc, row in by_soc.items() if SOCS[soc].accelerated for v in row.values()}
        if parts in exact or (major, minor, patch) in {parts, (*parts, 0)}:
            return str(line)
    return None


def _serving(candidates: list[Release], soc: Soc) -> Release:
    paired = [release for release in candidates if soc.name in release.socs]
    if serving := paired or [release for release in candidates if soc.name in release.extra_socs]:
        return serving[0]
    others = [release.id for release in RELEASES.values() if soc.name in release.served]
    way_out = f"These releases do: {', '.join(others)}." if others else f"No release does. {soc.note}"
    raise UserError(f"{candidates[0]} does not serve {soc}. {way_out}")


def _notes(typed: str, target: Target) -> Iterable[str]:
    release, parts = target.release, _version(typed)
    if release.id not in {_spell(parts), _spell((*parts, 0))}:
        yield f"{typed} is a Processor SDK; its default tools are {release}."
    if target.soc.name in release.extra_socs:
        yield f"A TI script names {release} for {target.soc}, but TI's table does not pair them."
    if not release.row:
        inferred = " (inferred)" if release.parent_inferred else ""
        yield f"{release} is not in the table; its parent is {release.parent}{inferred}."
    elif release.id > NEWEST.id:
        yield f"Little is known of {release}; it is taken to be like {NEWEST}."
    if release.runtime_assumed:
        yield f"No wheel is known for {release}; ONNX Runtime {release.runtime} is assumed."
