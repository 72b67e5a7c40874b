from typing import Annotated

import typer

from tidl_regress.cli.commands import CaseFolders, new_app
from tidl_regress.text import printable

app = new_app()


@app.command()
def check(
    names: Annotated[list[str] | None, typer.Argument(metavar="[CASE]...", help="All, if none.")] = None,
    cases: CaseFolders = None,
) -> None:
    """Self-check cases, without TI's tools. Exits 1 if one has a problem."""
    from tidl_regress.catalog import load_catalog
    from tidl_regress.check.problems import problems

    catalog = load_catalog(cases or (), may_be_empty=False)
    chosen = [catalog.find(name) for name in names] if names else list(catalog.cases.values())
    found = {case.id: problems(case, catalog) for case in chosen}
    found |= {} if names else {name: [str(error)] for name, error in catalog.broken.items()}
    for name, its_problems in found.items():
        for problem in its_problems:
            print(printable(f"{name}: {problem}"))
    sound = sum(not its_problems for its_problems in found.values())
    print(f"{sound} of {len(found)} cases are sound.")
    raise typer.Exit(0 if sound == len(found) else 1)
