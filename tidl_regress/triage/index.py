"""What triage needs of each case, kept in the cache between runs.

Importing the catalog and validating every case takes several times as long as reading a log.
"""

import json
import os
import time
import zlib
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from tidl_regress.files import cache_home, write_whole

SETTLED_NS = 2 * 10**9
"""Some file systems keep times no finer than this, so a second edit within it may leave the same stamp."""


class IndexedCase(NamedTuple):
    id: str
    title: str
    kind: str
    symptom: str
    flows: list[str]
    aliases: list[str]
    signatures: list[list[str]]
    way_out: str


class Index(NamedTuple):
    entries: list[IndexedCase]
    broken: list[str]
    """Why each case that does not load was left out."""


def load_index(private: Iterable[Path] = ()) -> Index:
    """The packaged cases and those in the private folders, as they are on disk now."""
    folders = [folder.resolve() for folder in private]
    key = [__file__, *map(str, folders)]
    path = cache_home() / "triage" / f"{zlib.crc32(json.dumps(key).encode()):08x}.json"
    with suppress(OSError, ValueError, KeyError, TypeError):
        kept = json.loads(path.read_bytes())
        if kept["key"] == key and kept["stamps"] == _stamps(kept["stamps"]):
            return Index([IndexedCase(*entry) for entry in kept["entries"]], kept["broken"])
    # Stamped before they are read, so that an edit in between makes the cache stale and not wrong.
    now, stamps = time.time_ns(), _stamps(_sources(folders))
    index = _from_catalog(folders)
    if all(now - changed > SETTLED_NS for *_, changed in stamps.values()):
        with suppress(OSError):
            write_whole(path, json.dumps({"key": key, "stamps": stamps, **index._asdict()}))
    return index


def _from_catalog(folders: list[Path]) -> Index:
    from tidl_regress.catalog import load_catalog

    catalog = load_catalog(folders)
    entries = [
        IndexedCase(
            case.id,
            case.title,
            case.header.kind,
            case.header.symptom.value,
            [flow.value for flow in case.header.flows],
            case.header.aliases,
            [signature.fragments for signature in case.header.signatures],
            case.sections["What to do"],
        )
        for case in catalog.cases.values()
    ]
    return Index(entries, [str(error) for error in catalog.broken.values()])


def _sources(folders: list[Path]) -> list[str]:
    """All that the index is made from. A folder stands for the list of its files."""
    from tidl_regress.catalog import PACKAGED_CASES

    package = Path(__file__).parent.parent
    paths = [Path(__file__), package / "targets" / "releases.toml", *package.glob("catalog/*.py")]
    for root in (PACKAGED_CASES, *folders):
        paths += [
            root,
            root / "sources.toml",
            *root.glob("case.md"),
            *root.glob("*/"),
            *root.glob("*/case.md"),
        ]
    return [str(path) for path in paths]


def _stamps(paths: Iterable[str]) -> dict[str, list[int]]:
    stamps = {}
    for path in paths:
        with suppress(OSError):
            status = os.stat(path)  # noqa: PTH116 - making a Path takes longer than the call
            stamps[path] = [status.st_size, status.st_mtime_ns, status.st_ctime_ns]
    return stamps
