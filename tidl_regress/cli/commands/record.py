from pathlib import Path
from typing import Annotated

import typer

from tidl_regress.cli.commands import CaseFolders, leave_out, new_app, show
from tidl_regress.text import counted

app = new_app()


@app.command()
def record(
    report: Annotated[Path, typer.Argument(metavar="RUN.json", help="Written by --report.")],
    cases: CaseFolders = None,
) -> None:
    """Keep a real run's results as observations. With --cases they go into that folder."""
    from tidl_regress.catalog import load_catalog
    from tidl_regress.results.record import record
    from tidl_regress.results.report import RunReport
    from tidl_regress.sweep.observations import sweep_files

    catalog = load_catalog(cases or ())  # the first recording goes into an empty folder
    leave_out(catalog.broken.values())
    run, private = RunReport.read(report), cases[-1] if cases else None
    of_sweep = sweep_files(run, private, report)
    written = [*record(run, catalog, private, report), *of_sweep]
    for path, observations in of_sweep.items():
        observations.write(path)
    show(map(str, written))
    print(f"Wrote the observations in {counted(len(written), 'file')}. Review them before you commit.")
