"""Builds a copy of the site into a folder, from a checkout or an installed package."""

import json
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from mkdocs.commands.build import build
from mkdocs.config import load_config
from mkdocs.exceptions import MkDocsException
from mkdocs.plugins import get_plugin_logger
from mkdocs.utils.yaml import yaml_load

from tidl_regress.catalog import load_catalog
from tidl_regress.checkout import CHECKOUT
from tidl_regress.destinations import Destinations
from tidl_regress.errors import UserError
from tidl_regress.files import write_whole
from tidl_regress.garbage import rare_collection
from tidl_regress.site.content import write_sources
from tidl_regress.text import printable

BUILT_FILES = ".built-files.json"
"""Marks a folder as a built site, and lists the only files that a later build may delete."""

_HERE = Path(__file__).parent
_CONFIG = (CHECKOUT or _HERE) / "mkdocs.yml"


def build_site(out: Path, private: Sequence[Path] = (), *, strict: bool = False) -> None:
    """Writes the pages as files, and then runs MkDocs. A build that fails leaves `out` as it was."""
    out = Destinations().folder("-o", out)
    earlier = _earlier_build(out)
    with rare_collection(200_000), TemporaryDirectory() as sources, TemporaryDirectory() as fresh:
        broken = write_sources(load_catalog(private), Path(sources))
        warn_of(broken)
        if broken and strict:
            raise UserError("The site was not built: in strict mode, no case may be broken.")
        settings: dict[str, Any] = yaml_load(_CONFIG.read_text("utf-8")) | {"hooks": [], "watch": []}
        settings["theme"]["custom_dir"] = str(_HERE / "theme")
        try:
            build(load_config(str(_CONFIG), **settings, docs_dir=sources, site_dir=fresh, strict=strict))
        except MkDocsException as error:
            raise UserError(f"The site was not built: {error.message.strip()}") from None
        Path(fresh, BUILT_FILES).write_text(json.dumps(_files(Path(fresh))))
        built = {out / name: Path(fresh, name) for name in (BUILT_FILES, *_files(Path(fresh)))}
        for path in sorted(built.keys() - {out / BUILT_FILES, *earlier}):
            if path.exists():
                raise UserError(f"{path} is not from an earlier build, and would be overwritten. Move it.")
        for path in earlier:
            if path not in built or path.is_symlink():
                path.unlink()
        for folder in sorted(
            {up for path in earlier for up in path.parents if out in up.parents}, reverse=True
        ):
            if not any(folder.iterdir()):
                folder.rmdir()
        for path, source in built.items():
            write_whole(path, source.read_bytes())


def warn_of(broken: Sequence[UserError]) -> None:
    for problem in broken:
        get_plugin_logger("cases").warning(printable(f"Left out a broken case: {problem}"))


def _files(site: Path) -> list[str]:
    """Hidden ones, such as .git, are never the build's."""
    names = (path.relative_to(site).as_posix() for path in site.rglob("*") if path.is_file())
    return sorted(name for name in names if not name.startswith("."))


def _earlier_build(out: Path) -> list[Path]:
    try:
        listed = set(json.loads((out / BUILT_FILES).read_bytes()))
    except (FileNotFoundError, ValueError):
        if any(out.glob("[!.]*")):
            raise UserError(
                f"{out} holds files and is not a built site. Name a new or empty folder."
            ) from None
        return []
    return [out / name for name in _files(out) if name in listed]
