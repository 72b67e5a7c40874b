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
from typing import Any, Literal, NamedTuple

from tidl_regress.files import cache_home, write_whole

SETTLED_NS = 2 * 10**9
"""Some file systems keep times no finer than this, so a second edit within it may leave the same stamp."""

By = Literal["signature", "refusal", "generic line", "last line", "tracker id"]
When = Literal["compile", "inference", "any"]
Role = Literal["cause", "consequence", "warning", "fallback"]


class IndexedCase(NamedTuple):
    id: str
    title: str
    kind: str
    flows: list[str]
    aliases: list[str]
    way_out: str
    operators: list[str]
    """Those that it needs, less the ones that nearly every model has."""
    reported_on: list[str]
    """Releases and SoCs."""
    fixed_in: list[str]
    confined_to: list[str]
    """SoCs; empty if any can have it."""
    stops: dict[str, list[str]]
    """By each release on which its toy was seen to stop: the places in TI's source that the error named."""


class Clue(NamedTuple):
    """Text in a log that points to a case. It is spelt as in `Log.tight`."""

    case: str
    by: By
    role: Role
    fragments: list[str]
    gap: int = 0
    generic: int | None = None
    """If other faults print it too, how telling it is: 0 is the most."""
    check: str = ""
    """What tells this cause of a generic line from the others."""
    stage: When = "any"
    """The stage in which a generic line can have this cause."""
    needs_context: bool = False
    """It says nothing unless the log names the case's operator or, naming none, its release."""
    refused: list[str] = []
    """For a refusal: the operators that it must be of."""
    wording: str = ""
    """For a refusal: a regular expression for its reason, which holds the first fragment."""
    within: int | None = None
    """For a last line: how many letters may follow it."""
    unless: list[str] = []


class Index(NamedTuple):
    entries: list[IndexedCase]
    broken: list[str]
    """Why each case that does not load was left out."""
    clues: list[Clue]
    """In the order in which they are listed when nothing else decides."""
    releases: list[str]
    socs: dict[str, str]
    """By each of their names."""


def load_index(private: Iterable[Path] = ()) -> Index:
    """The packaged cases and those in the private folders, as they are on disk now."""
    folders = [folder.resolve() for folder in private]
    key = [__file__, *map(str, folders)]
    path = cache_home() / "triage" / f"{zlib.crc32(json.dumps(key).encode()):08x}.json"
    with suppress(OSError, ValueError, KeyError, TypeError):
        kept = json.loads(path.read_bytes())
        if kept["key"] == key and kept["stamps"] == _stamps(kept["stamps"]):
            return _restored(*kept["index"])
    from tidl_regress.catalog import load_catalog
    from tidl_regress.triage.clues import index_of

    # Stamped before they are read, so that an edit in between makes the cache stale and not wrong.
    now, stamps = time.time_ns(), _stamps(_sources(folders))
    catalog = load_catalog(folders)
    index = index_of(list(catalog.cases.values()), map(str, catalog.broken.values()))
    if all(now - changed > SETTLED_NS for *_, changed in stamps.values()):
        with suppress(OSError):
            write_whole(path, json.dumps({"key": key, "stamps": stamps, "index": index}))
    return index


def _restored(entries: Any, broken: Any, clues: Any, releases: Any, socs: Any) -> Index:
    return Index([*map(IndexedCase._make, entries)], broken, [*map(Clue._make, clues)], releases, socs)


def _sources(folders: list[Path]) -> list[str]:
    """All that the index is made from. A folder stands for the list of its files."""
    from tidl_regress.catalog import PACKAGED_CASES

    package = Path(__file__).parent.parent
    own = ("catalog/*.py", "logs/*.py", "offload/rules/*.py", "targets/*.*", "triage/*.*")
    paths = [path for pattern in own for path in package.glob(pattern)]
    for root in (PACKAGED_CASES, *folders):
        paths += [root, root / "sources.toml"]
        for pattern in ("case.md", "model.py", "*/", "*/case.md", "*/model.py", "runs/", "*/runs/"):
            paths += root.glob(pattern)
    return [str(path) for path in paths]


def _stamps(paths: Iterable[str]) -> dict[str, list[int]]:
    stamps = {}
    for path in paths:
        with suppress(OSError):
            status = os.stat(path)  # noqa: PTH116 - making a Path takes longer than the call
            stamps[path] = [status.st_size, status.st_mtime_ns, status.st_ctime_ns]
    return stamps
