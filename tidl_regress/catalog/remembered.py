"""The packaged cases as they were last read, and the statuses that were worked out from them.

Reading and checking every case, and building the toys that a status rests on, takes longer than a scan.
"""

import hashlib
import os
import pickle
import sys
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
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
        self._packaged, self._shelf = frozenset(cases.values()), shelf

    def statuses(self, case: Case, settings: Sequence[Setting]) -> list["Status"]:
        # A release that the table lacks may come again with another parent.
        if case not in self._packaged or not all(target.release.row for target, _, _ in settings):
            return super().statuses(case, settings)
        keys = [(target.release.id, target.soc.name, flow, bits) for target, flow, bits in settings]
        known = self._shelf.get(shelved := f"statuses/{case.id}") or {}
        if new := {key: setting for key, setting in zip(keys, settings, strict=True) if key not in known}:
            known.update(zip(new, super().statuses(case, [*new.values()]), strict=True))
            self._shelf.put(shelved, known)
        return [known[key] for key in keys]


def packaged_catalog() -> Catalog:
    """All is worked out again when a case, a run, the code or a library has changed."""
    root = packaged_root()
    shelf = _Shelf(cache_home() / "cases" / hashlib.sha256(bytes(root)).hexdigest()[:16], _stamp(root))
    if not (cases := shelf.get("cases")):
        catalog = load_catalog()
        if catalog.broken:
            return catalog
        for case in catalog.cases.values():
            with suppress(Exception):  # it has no model.py, or `Case.code` will say what is wrong
                _ = case.bytecode
        shelf.put("cases", cases := catalog.cases)
    return _RememberingCatalog(cases, shelf)


def _stamp(root: Path) -> bytes:
    libraries = [spec.origin for name in _LIBRARIES if (spec := find_spec(name)) and spec.origin]
    marks = [sys.version, *(f"{file} {Path(file).stat().st_ctime_ns}" for file in libraries)]
    return hashlib.sha256(os.fsencode("\0".join([*marks, *_marks(root), *_marks(_PACKAGE)]))).digest()


def _marks(folder: Path | str) -> Iterator[str]:
    """Of each file below it. pathlib would double the time."""
    try:
        for entry in list(os.scandir(folder)):
            if entry.is_file():
                yield f"{entry.path} {entry.stat().st_ctime_ns} {entry.stat().st_size}"
            elif entry.is_dir() and not entry.name.startswith(("__pycache__", "packaged_")):
                yield from _marks(entry.path)
    except OSError:
        yield os.urandom(8).hex()  # nothing that is kept can be trusted
