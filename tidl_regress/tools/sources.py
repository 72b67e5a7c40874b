"""What a target's install is made of, and where each file is: at TI, or below a mirror."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from tidl_regress.targets import RELEASES, Release, Target
from tidl_regress.targets.table import TABLE


@dataclass(frozen=True)
class Download:
    base: str
    """TI's folder of all releases. A mirror stands in for it."""
    paths: tuple[str, ...]
    """Below the base. The first that exists is the file."""
    sha256: str | None = None

    @property
    def name(self) -> str:
        return self.paths[0].rpartition("/")[2]


@dataclass(frozen=True)
class InstallPlan:
    tarball: Download
    wheels: tuple[Download, ...]
    pins: tuple[str, ...]
    """What comes from the package index."""
    notes: tuple[str, ...]


def recipe_for(target: Target) -> InstallPlan:
    release = target.release
    model = _with_addresses(release)
    row, notes = model.row, []
    if model != release:
        notes.append(
            f"No download address is known for {release}. Trying the shape of {model}'s, with its pins."
        )
    if release.row.get("kind") == "internal":
        notes.append(f"TI is not known to have published {release}.")

    def source(*urls: str, sha256: str | None = None) -> Download:
        parts = [url.partition(f"/{model.binaries}/") for url in urls]
        paths = dict.fromkeys(f"{release.binaries}/{below}" for _, _, below in parts)
        return Download(parts[0][0], tuple(paths), sha256)

    wheels = [source(row["wheel_url"])]
    # The wheels before 1.23 are built for NumPy 1, whether or not TI pins it.
    pins = {"numpy": "numpy<2"} | {name: f"{name}=={row[name]}" for name in _PINNED if name in row}
    if onnx_url := row.get("onnx_url"):
        pins.pop("onnx", None)
        if onnx_url.endswith(".whl"):
            wheels.append(source(onnx_url))
        else:
            notes.append(
                "TI's fork of onnx is left out: it needs compiling, and models are prepared outside."
            )
    tarball = source(
        *(row["tools_url"].format(soc_dir=folder) for folder in _soc_folders(row, target)),
        sha256=release.row.get("reported_sha256", {}).get(target.soc.name),
    )
    return InstallPlan(tarball, tuple(wheels), tuple(pins.values()), tuple(notes))


_PINNED = ("numpy", "onnx", "protobuf")


def _with_addresses(release: Release) -> Release:
    """The release itself or, where the table has no URL for it, the one that it is taken to be like."""
    listed = next(each for each in release.lineage if each.row)
    return listed if "tools_url" in listed.row else RELEASES[listed.row["bracketed_by"][0]]


def _soc_folders(row: Mapping[str, Any], target: Target) -> list[str]:
    """The release's own spelling first. TI has three, and has used two of them for some releases."""
    spellings = TABLE["soc_dirs"]
    return [spellings[name][target.soc.name] for name in (row.get("soc_dirs", "am"), *spellings)]
