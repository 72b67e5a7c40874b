"""Lets a checkout be previewed with `mkdocs serve` or `mkdocs build`. `tidl-regress site` runs no hook."""

import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

from mkdocs.config.defaults import MkDocsConfig
from mkdocs.livereload import LiveReloadServer

from tidl_regress.catalog import load_catalog
from tidl_regress.site.build import warn_of
from tidl_regress.site.content import write_sources

_SOURCES = TemporaryDirectory()


def on_pre_build(config: MkDocsConfig) -> None:
    config.docs_dir = f"{_SOURCES.name}/pages"
    shutil.rmtree(config.docs_dir, ignore_errors=True)
    warn_of(write_sources(load_catalog(), Path(config.docs_dir)))


def on_serve(server: LiveReloadServer, config: MkDocsConfig, **_: object) -> None:
    """Each build writes the pages again, which must not start another."""
    server.unwatch(config.docs_dir)
