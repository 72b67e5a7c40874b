"""Builds a copy of the site into a folder, from a checkout or an installed package."""

import json
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from mkdocs.commands.build import build
from mkdocs.config import load_config
from mkdocs.exceptions import MkDocsException

from tidl_regress.catalog import load_catalog
from tidl_regress.checkout import CHECKOUT
from tidl_regress.destinations import Destinations
from tidl_regress.errors import UserError
from tidl_regress.files import write_whole

BUILT_FILES = ".built-files.json"
"""Marks a folder as a built site, and lists the only files that a later build may delete."""

_HERE = Path(__file__).parent
_CONFIG = (CHECKOUT or _HERE) / "mkdocs.yml"
_DOCS = CHECKOUT / "docs" if CHECKOUT else _HERE.parent / "packaged_docs"


def build_site(out: Path, private: Sequence[Path] = (), *, strict: bool = False) -> None:
    """A build that fails leaves `out` as it was."""
    out = Destinations().folder("-o", out)
    earlier = _earlier_build(out)
    load_catalog(private)  # so that a wrong folder is named before MkDocs starts
    with TemporaryDirectory() as fresh:
        config = load_config(
            str(_CONFIG), docs_dir=str(_DOCS), site_dir=fresh, hooks=[str(_HERE / "hook.py")], strict=strict
        )
        config.extra["cases"] = private
        try:
            build(config)
        except MkDocsException as error:
            raise UserError(f"The site was not built: {error.message.strip()}") from None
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


def list_built_files(site: Path) -> None:
    (site / BUILT_FILES).write_text(json.dumps(_files(site)))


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
