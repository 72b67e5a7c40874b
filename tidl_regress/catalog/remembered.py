"""The packaged cases as they were last read. Reading and checking them all takes longer than a scan."""

import hashlib
import os
import pickle
import sys
from contextlib import suppress
from pathlib import Path

import pydantic

from tidl_regress.catalog.load import Catalog, load_catalog, packaged_root
from tidl_regress.files import cache_home, write_whole

_PACKAGE = Path(__file__).parent.parent
_READERS = ("catalog/*.py", "targets/*.*", "options.py", "outcome.py", "stored.py")


def packaged_catalog() -> Catalog:
    """It is read again when a case or the code that reads it has changed, or the cache is of no use."""
    root = packaged_root()
    path, stamp = cache_home() / f"cases-{hashlib.sha256(bytes(root)).hexdigest()[:16]}.pickle", _stamp(root)
    with suppress(Exception), path.open("rb") as file:  # a damaged pickle can raise anything
        if file.read(len(stamp)) == stamp and isinstance(catalog := pickle.load(file), Catalog):
            return catalog
    catalog = load_catalog()
    if catalog.cases and not catalog.broken:
        with suppress(OSError):
            write_whole(path, stamp + pickle.dumps(catalog))
    return catalog


def _stamp(root: Path) -> bytes:
    files = [f"{root}/{name}{part}" for name in sorted(os.listdir(root)) for part in ("", "/case.md")]  # noqa: PTH208
    files += sorted(str(path) for pattern in _READERS for path in _PACKAGE.glob(pattern))
    marks: list[object] = [sys.version, pydantic.VERSION]
    for file in files:
        with suppress(OSError):
            status = os.stat(file)  # noqa: PTH116 - pathlib would double the time
            marks += file, status.st_ctime_ns, status.st_size
    return hashlib.sha256(repr(marks).encode()).digest()
