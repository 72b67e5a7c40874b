import shlex
from pathlib import Path
from typing import Annotated

import typer

from tidl_regress.cli.commands import CaseFolders, new_app
from tidl_regress.text import printable

app = new_app()


@app.command()
def site(
    out: Annotated[
        Path,
        typer.Option("--output", "-o", metavar="DIR", help="A new or empty folder, or an earlier build."),
    ],
    cases: CaseFolders = None,
    strict: Annotated[bool, typer.Option("--strict", help="Fail on a broken case or link.")] = False,
) -> None:
    """Build your own copy of the known-issues site."""
    from tidl_regress.site.build import build_site

    build_site(out, cases or (), strict=strict)
    print(printable(f"Built. To read it: python -m http.server --bind 127.0.0.1 -d {shlex.quote(str(out))}"))
