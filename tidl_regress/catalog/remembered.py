"""The packaged cases as they were last read, and the statuses that were worked out from them.

Reading and checking every case, and building the toys that a status rests on, takes longer than a scan.
"""

import hashlib
import os
import pickle
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tidl_regress.catalog.case import Case
from tidl_regress.catalog.load import Catalog, Setting, load_catalog, packaged_root
from tidl_regress.files import cache_home, write_whole

if TYPE_CHECKING:
    from tidl_regress.catalog.status import Status

_PACKAGE = Path(__file__).parent.parent
_LIBRARIES = ("numpy", "onnx", "onnx_ir", "onnxruntime", "pydantic")
"""Those that a case is read with, or a toy built with."""


@dataclass(frozen=True)
class _Shelf:
    """A folder of the cache. It gives back only what was put there under the same stamp."""

    folder: Path
    stamp: bytes

    def get(self, name: str) -> Any:
        # A damaged pickle can raise anything.
        with suppress(Exception), (self.folder / f"{name}.pickle").open("rb") as file:
            return pickle.load(file) if file.read(len(self.stamp)) == self.stamp else None

    def put(self, name: str, content: object) -> None:
        with suppress(OSError):
            write_whole(self.folder / f"{name}.pickle", self.stamp + pickle.dumps(content))


class _RememberingCatalog(Catalog):
    def __init__(self, cases: dict[str, Case], shelf: _Shelf) -> None:
        super().__init__(dict(cases))
        self._packaged = frozenset(cases.values())
        # A case reads its runs once, so they are stamped once, and before that.
        self._shelf_of = cache(
            lambda case: _Shelf(shelf.folder / "statuses", shelf.stamp + _stamp(_files(case.folder / "runs")))
        )

    def statuses(self, case: Case, settings: Sequence[Setting]) -> list["Status"]:
        # A release that the table lacks may come again with another parent.
        if case not in self._packaged or not all(target.release.row for target, _, _ in settings):
            return super().statuses(case, settings)
        keys = [(target.release.id, target.soc.name, flow, bits) for target, flow, bits in settings]
        known = self._shelf_of(case).get(case.id) or {}
        if new := {key: setting for key, setting in zip(keys, settings, strict=True) if key not in known}:
            known.update(zip(new, super().statuses(case, [*new.values()]), strict=True))
            self._shelf_of(case).put(case.id, known)
        return [known[key] for key in keys]


def packaged_catalog() -> Catalog:
    """All is worked out again when a case, the code or a library has changed."""
    root = packaged_root()
    folder = cache_home() / "cases" / hashlib.sha256(bytes(root)).hexdigest()[:16]
    shelf = _Shelf(folder, _stamp(_sources(root)))
    if not (cases := shelf.get("cases")):
        catalog = load_catalog()
        if catalog.broken:
            return catalog
        for case in catalog.cases.values():
            with suppress(Exception):  # it has no model.py, or `Case.code` will say what is wrong
                _ = case.bytecode
        shelf.put("cases", cases := catalog.cases)
    return _RememberingCatalog(cases, shelf)


def _sources(root: Path) -> Iterator[str]:
    """All but the runs, which only a status depends on. A folder stands for the list of its files."""
    yield from (spec.origin for name in _LIBRARIES if (spec := find_spec(name)) and spec.origin)
    for name in sorted(os.listdir(root)):  # noqa: PTH208 - pathlib would double the time, here and below
        yield from (f"{root}/{name}{part}" for part in ("", "/case.md", "/model.py"))
    yield from _files(_PACKAGE)


def _files(top: Path) -> Iterator[str]:
    for folder, below, names in os.walk(top):
        below[:] = [name for name in below if not name.startswith(("__pycache__", "packaged_"))]
        yield from (f"{folder}/{name}" for name in names)


def _stamp(files: Iterable[str]) -> bytes:
    marks = [sys.version]
    for file in files:
        try:
            status = os.stat(file)  # noqa: PTH116
        except OSError:
            continue
        marks.append(f"{file} {status.st_ctime_ns} {status.st_size}")
    return hashlib.sha256(os.fsencode("\0".join(marks))).digest()
