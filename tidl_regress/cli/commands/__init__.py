"""One module for each subcommand, with its `app`. They import heavy modules inside their functions."""

import sys
from collections.abc import Container, Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from tidl_regress.text import printable

if TYPE_CHECKING:
    from tidl_regress.catalog import Catalog

CaseFolders = Annotated[
    list[Path] | None, typer.Option("--cases", metavar="DIR", help="A folder of private cases to add.")
]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]


def new_app(**settings: Any) -> typer.Typer:
    return typer.Typer(
        add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None, **settings
    )


def show(lines: Iterable[str]) -> None:
    """Print a result, at once and with users' text kept as text."""
    print(*(f"{printable(line)}\n" for line in lines), sep="", end="", flush=True)


def remark(lines: Iterable[str]) -> None:
    """Say something beside the result, where it does not disturb a pipe."""
    for line in lines:
        print(printable(line), file=sys.stderr)


def open_catalog(
    private: list[Path] | None, named: Container[str] = (), *, quickly: bool = False
) -> "Catalog":
    """The catalog, after a word on each case that does not load. One that is `named` fails on use."""
    from tidl_regress.catalog import load_catalog
    from tidl_regress.catalog.remembered import packaged_catalog

    is_remembered = quickly and not private
    catalog = packaged_catalog() if is_remembered else load_catalog(private or (), may_be_empty=False)
    leave_out(error for name, error in catalog.broken.items() if name not in named)
    return catalog


def leave_out(errors: Iterable[object]) -> None:
    remark(f"Left out a broken case: {error}" for error in errors)
