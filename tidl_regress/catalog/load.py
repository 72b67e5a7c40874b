"""Finds the cases: the project's own, and a team's private ones."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING

from tidl_regress.catalog.case import Case
from tidl_regress.checkout import PACKAGED_CASES
from tidl_regress.errors import UserError, nearest
from tidl_regress.outcome import Flow
from tidl_regress.targets import Target

if TYPE_CHECKING:
    from tidl_regress.catalog.status import Status

Setting = tuple[Target, Flow, int | None]
"""What a status is asked for. A bit width of None takes any."""


@dataclass
class Catalog:
    cases: dict[str, Case] = field(default_factory=dict)
    broken: dict[str, UserError] = field(default_factory=dict)
    """Cases that do not load. Every front shows these, and carries on with the rest."""
    replaced: list[str] = field(default_factory=list)
    """Cases that a later folder has a version of."""

    def find(self, name: str) -> Case:
        """A case by its id or one of its aliases, in any letter case."""
        if name in self.broken:
            raise self.broken[name]
        if name.lower() in self.cases:
            return self.cases[name.lower()]
        found = [case for case in self.cases.values() if name.lower() in map(str.lower, case.header.aliases)]
        if len(found) > 1:
            raise UserError(f"{name} names several cases: {', '.join(case.id for case in found)}.")
        if not found:
            raise UserError(f"Unknown case {name!r}. {nearest(name, self.cases)}")
        return found[0]

    def statuses(self, case: Case, settings: Sequence[Setting]) -> list["Status"]:
        from tidl_regress.catalog.status import status  # it is slow to import

        return [status(case, *setting) for setting in settings]


def load_catalog(
    private: Iterable[Path] = (), *, packaged: bool = True, may_be_empty: bool = True
) -> Catalog:
    """The packaged cases, then those in each private folder.

    A private folder that has only runs/ adds its observations to the case of that name.
    Whatever ends in a pass must not let a folder be empty: its cases may not have been checked out.
    """
    catalog = Catalog()
    own = [root.resolve() for root in private]
    roots = list(dict.fromkeys([*([packaged_root()] if packaged else []), *own]))
    for root in roots:
        if not root.is_dir():
            raise UserError(f"{root} is not a folder of cases.")
        folders = [root] if (root / "case.md").exists() else sorted(root.iterdir())
        for folder in folders:
            if _parts(folder):
                _add(catalog, folder)
            elif folder not in roots and (deeper := next(folder.glob("*/case.md"), None)):
                raise UserError(f"{deeper.parent} lies too deep to be loaded. Add --cases {folder}")
        if (
            root in own
            and not (may_be_empty or any(root.glob("sweep-*.json")))
            and not any(_parts(folder) or folder in roots for folder in folders)
        ):
            raise UserError(f"{root} holds no case. Is it the right folder, and is it checked out?")
    catalog.cases = dict(sorted(catalog.cases.items()))
    return catalog


def packaged_root() -> Path:
    return PACKAGED_CASES.resolve()


def _parts(folder: Path) -> set[str]:
    return {name for name in ("case.md", "model.py", "runs") if (folder / name).exists()}


def _add(catalog: Catalog, folder: Path) -> None:
    earlier = catalog.cases.pop(folder.name, None)
    if earlier and _parts(folder) == {"runs"}:
        catalog.cases[earlier.id] = replace(earlier, run_folders=(*earlier.run_folders, folder / "runs"))
        return
    if earlier:
        catalog.replaced.append(earlier.id)
    try:
        catalog.cases[folder.name] = Case.read(folder)
    except UserError as error:
        catalog.broken[folder.name] = error
