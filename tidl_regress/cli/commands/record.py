from pathlib import Path
from typing import Annotated

import typer

from tidl_regress.cli.commands import CaseFolders, new_app, open_catalog, show
from tidl_regress.text import counted

app = new_app()


@app.command()
def record(
    report: Annotated[Path, typer.Argument(metavar="RUN.json", help="Written by --report.")],
    cases: CaseFolders = None,
) -> None:
    """Keep a real run's results as observations. With --cases they go into that folder."""
    from tidl_regress.results.record import record
    from tidl_regress.results.report import RunReport

    written = record(RunReport.read(report), open_catalog(cases), cases[-1] if cases else None, report)
    show(map(str, written))
    print(f"Wrote the observations in {counted(len(written), 'file')}. Review them before you commit.")
