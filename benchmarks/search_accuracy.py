"""Scores `cases WORDS` on queries whose right cases are known.

FILE has one query on each line: the ids of its right cases with commas between, a tab, and the words.
"""

from collections.abc import Iterator
from pathlib import Path

from benchmarks.figures import Figure, absolute, count, main
from tidl_regress.catalog import load_catalog
from tidl_regress.catalog.search import rank


def figures(file: Path) -> Iterator[Figure]:
    catalog, places = load_catalog(), []
    for line in file.read_text("utf-8").splitlines():
        names, query = line.split("\t")
        right, found = [*map(catalog.find, names.split(","))], rank(catalog.cases.values(), query)
        places.append(min((found.index(case) for case in right if case in found), default=len(catalog.cases)))
        if places[-1] >= 3:
            print(f"{query}: {', '.join(case.id for case in found[:3]) or 'nothing'}; wanted {names}")
    yield Figure("Queries whose case is first", f"{places.count(0)} of {len(places)}")
    yield count(
        "Queries whose case is among the first three", sum(p < 3 for p in places), len(places), at_least=0.9
    )


if __name__ == "__main__":
    main(figures, options=lambda parser: parser.add_argument("file", type=absolute, metavar="FILE"))
