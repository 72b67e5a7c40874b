"""Turns the release and SoCs that a user types into targets to set up, or into registered installs."""

from collections.abc import Sequence

from tidl_regress.backends.tidl.installs import Install, Registry
from tidl_regress.errors import UserError
from tidl_regress.targets import (
    Selection,
    Target,
    find_release,
    find_releases,
    find_soc,
    new_release,
    release_id,
    select_targets,
)
from tidl_regress.targets.names import entries


def targets_to_set_up(release: str, socs: Sequence[str], parent: str | None) -> Selection:
    """A release that the table lacks needs its parent, so that a slip is not taken for a new release."""
    known, full_id = Registry.load().releases(), release_id(release)
    if parent:
        base = find_release(parent, known)
        if not full_id:
            raise UserError(f"--parent is for a new release, which has four numbers; {release!r} has not.")
        if full_id not in known:
            known[full_id] = new_release(full_id, base, known)
        elif known[full_id].parent != base:
            raise UserError(f"{full_id} is known, with the parent {known[full_id].parent}. Drop --parent.")
    elif full_id:
        try:
            find_releases(release, known)
        except UserError as error:
            raise UserError(error.cause, "If it is new, name the one it continues with --parent.") from None
    return select_targets([release], socs, known)


def registered(releases: Sequence[str], socs: Sequence[str]) -> dict[Target, Install]:
    """Those of these releases and SoCs, where none means any. Ancestors come before descendants."""
    registry = Registry.load()
    known = registry.releases()
    wanted = {each for typed in entries(releases) for each in find_releases(typed, known)}
    chips = {find_soc(name) for name in entries(socs) if name.lower() != "all"}
    found = {Target(known[each.release], find_soc(each.soc)): each for each in registry.installs}
    return {
        target: found[target]
        for target in sorted(found, key=lambda target: (target.release.order, target.soc.name))
        if (not wanted or target.release in wanted) and (not chips or target.soc in chips)
    }
