"""Reads releases.toml, and derives what it leaves open: parents and assumed runtimes."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from pathlib import Path
from typing import Any, SupportsIndex

from tidl_regress.targets.compiled import read_toml


@cache
def numbers(name: str) -> tuple[int, ...]:
    return tuple(map(int, re.findall(r"\d+", name)))


@dataclass(frozen=True)
class Soc:
    name: str
    aliases: list[str] = field(compare=False)
    accelerated: bool
    c7x_cores: int = 0
    mma_width: int = 0
    """Elements at 8 bits; half as many at 16."""
    asymmetric_quantization: bool = False
    lut_activations: bool = False
    uses_tools_of: str | None = None
    note: str = ""
    device_id: int | None = None
    """What its artifacts are stamped with. Some SoCs share one."""

    def __str__(self) -> str:
        return self.name


@dataclass(frozen=True, eq=False)
class Release:
    id: str
    line: tuple[int, ...]
    """Major and minor number of the code that it is built from."""
    parent: "Release | None" = field(repr=False)
    parent_inferred: bool
    runtime: str
    """The ONNX Runtime version that TI's wheel is built on."""
    runtime_assumed: bool
    python: str
    max_ir: int
    max_opset: int
    socs: tuple[str, ...]
    extra_socs: tuple[str, ...] = ()
    row: Mapping[str, Any] = field(default_factory=dict, repr=False)
    """Its row of releases.toml; empty for a release that is newer than the table."""

    def __str__(self) -> str:
        return self.id

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Release) and self.id == other.id

    def __hash__(self) -> int:
        return hash(self.id)

    def __reduce_ex__(self, protocol: SupportsIndex) -> str | tuple[Any, ...]:
        """One of the table is pickled as its id, and not with its row and all its ancestors."""
        return (_listed, (self.id,)) if RELEASES.get(self.id) is self else super().__reduce_ex__(protocol)

    @property
    def order(self) -> tuple[int, tuple[int, ...], str]:
        """A sort key that puts every release after its ancestors."""
        return len(self.lineage), self.line, self.id

    @cached_property
    def binaries(self) -> str:
        """Equal for releases that download the same files."""
        return str(self.row.get("download_id", self.id))

    @property
    def is_published(self) -> bool:
        """A TI script downloads it, or TI's table pairs it with an SDK."""
        return "tools_url" in self.row or self.row.get("kind") in {"default", "patch", "backport"}

    @property
    def served(self) -> tuple[str, ...]:
        return tuple(sorted(self.socs + self.extra_socs))

    @cached_property
    def lineage(self) -> tuple["Release", ...]:
        """This release, then its ancestors, nearest first."""
        return (self, *(self.parent.lineage if self.parent else ()))

    def since(self, start: str) -> bool:
        """Whether it holds the code of `start`: a code line such as "11.0", or a release id."""
        if "." in start:
            return self.line >= numbers(start)
        return RELEASES[start].id in self._ancestry

    @cached_property
    def _ancestry(self) -> frozenset[str]:
        return frozenset(release.id for release in self.lineage)


@dataclass(frozen=True)
class Target:
    release: Release
    soc: Soc

    def __str__(self) -> str:
        return f"{self.release}/{self.soc}"

    def __hash__(self) -> int:
        return hash((self.release.id, self.soc.name))


def _listed(release_id: str) -> Release:
    return RELEASES[release_id]


def new_release(
    release_id: str, parent: Release | None = None, known: Mapping[str, Release] | None = None
) -> Release:
    """A release that the table lacks. It is taken to be like its parent, and to serve any SoC."""
    line = numbers(release_id)[:2]
    base = parent or _next_lower(line, release_id, known or RELEASES) or next(iter(RELEASES.values()))
    return replace(
        base,
        id=release_id,
        line=line,
        parent=base,
        parent_inferred=parent is None,
        runtime_assumed=True,
        socs=tuple(name for name, soc in SOCS.items() if soc.mma_width),
        extra_socs=(),
        row={},
    )


def _next_lower(line: tuple[int, ...], release_id: str, known: Mapping[str, Release]) -> Release | None:
    lower = [release for release in known.values() if (release.line, release.id) < (line, release_id)]
    return max(lower, key=lambda release: (release.line, release.id), default=None)


def _read_releases(rows: Mapping[str, Mapping[str, Any]]) -> dict[str, Release]:
    releases: dict[str, Release] = {}
    for release_id, row in rows.items():
        line = numbers(row["line"])
        named_parent = row.get("parent", row.get("previous"))
        built_like = row if "wheel" in row else rows[row["bracketed_by"][0]]
        releases[release_id] = Release(
            id=release_id,
            line=line,
            parent=releases[named_parent] if named_parent else _next_lower(line, release_id, releases),
            parent_inferred="parent" in row or "previous" not in row,
            runtime=re.split(r"[-+]", built_like["wheel"])[1],
            runtime_assumed=built_like is not row,
            python=built_like["python"],
            max_ir=built_like["max_ir"],
            max_opset=built_like["runtime_max_opset"],
            socs=tuple(row["socs"]),
            extra_socs=tuple(row.get("extra_socs", ())),
            row=row,
        )
    return releases


TABLE: Mapping[str, Any] = read_toml(Path(__file__).with_name("releases.toml"))
SOCS: Mapping[str, Soc] = {name: Soc(name, **row) for name, row in TABLE["soc"].items()}
RELEASES: Mapping[str, Release] = _read_releases(TABLE["release"])
"""By id, every release after its parent."""
NEWEST = RELEASES[max(name for name, release in RELEASES.items() if "sdk" in release.row)]
"""Of those that TI pairs with an SDK. Little more than a name is known of any later one."""
