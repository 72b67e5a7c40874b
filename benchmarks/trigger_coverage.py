"""How many of the failing and of the passing nodes in TI's operator tests the cases' triggers flag.

The triggers were drawn from these tests, so this measures fit and not prediction.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from benchmarks.figures import Figure, count, main
from benchmarks.operator_rows import Row, read_rows, rebuild
from tidl_regress.catalog import Case, load_catalog
from tidl_regress.catalog.evidence import State
from tidl_regress.catalog.status import status
from tidl_regress.compare import LIMITS
from tidl_regress.graphs.view import view
from tidl_regress.options import Config, Options
from tidl_regress.outcome import Flow
from tidl_regress.targets import find_target

AS_TESTED = Config(
    find_target("11_00_00_00", "am68a"), Options({"advanced_options:quantization_scale_type": 4})
)


@dataclass(frozen=True)
class Test:
    operator: str
    failed: bool
    flagged_by: list[Case]
    is_doubtful: bool
    """It passes TI's limit of 0.5 with an error that no healthy layer has, so a flag is no false alarm."""


def known_defects() -> list[Case]:
    """The cases with a trigger that are reported to fail on the tested target, directly or by inference."""
    catalog = load_catalog()
    if catalog.broken:
        raise SystemExit("\n".join(map(str, catalog.broken.values())))
    return [
        case
        for case in catalog.cases.values()
        if case.header.trigger
        and status(case, AS_TESTED.target, Flow.ONNXRT, AS_TESTED.bits).state is State.FAILS
    ]


def scan(row: Row, cases: Iterable[Case]) -> Test:
    graph = view(rebuild(row["node"])).graph
    flagged_by = [case for case in cases if case.suspects(graph, AS_TESTED)]
    failed = row["infer"] == "Failed"
    return Test(
        row["node"]["op"], failed, flagged_by, not failed and (row.get("infer_nmse") or 0) > LIMITS[8]
    )


def share(tests: list[Test]) -> list[int]:
    """How many there are, how many any trigger flags, and how many an exact one does."""
    flagged = [test for test in tests if test.flagged_by]
    exactly = [test for test in flagged if any(case.header.trigger == "exact" for case in test.flagged_by)]
    return [len(tests), len(flagged), len(exactly)]


def print_table(headings: list[str], rows: Iterable[Iterable[object]]) -> None:
    for cells in (headings, ["---"] * len(headings), *rows):
        print(f"| {' | '.join(map(str, cells))} |")
    print()


def figures(folder: Path) -> Iterator[Figure]:
    offloaded = [row for row in read_rows(folder / "cases.jsonl.gz") if row["offload"] == "all"]
    cases = known_defects()
    tests = [scan(row, cases) for row in offloaded if row.get("node")]

    troubled = sorted({test.operator for test in tests if test.failed or test.flagged_by})
    groups = defaultdict(list, {operator: [] for operator in troubled})
    for test in tests:
        groups[test.operator if test.operator in troubled else "Other operators"].append(test)
    print_table(
        [
            "Operator",
            "Failing",
            "flagged",
            "by an exact trigger",
            "Passing",
            "flagged",
            "by an exact trigger",
        ],
        (
            [name, *share([t for t in group if t.failed]), *share([t for t in group if not t.failed])]
            for name, group in {**groups, "All": tests}.items()
        ),
    )

    hits = Counter((case, test.failed) for test in tests for case in test.flagged_by)
    print_table(
        ["Case", "Trigger", "Failing flagged", "Passing flagged"],
        (
            [case.id, case.header.trigger, hits[case, True], hits[case, False]]
            for case in cases
            if hits[case, True] or hits[case, False]
        ),
    )

    lost = Counter(row["op"] for row in offloaded if not row.get("node") and row["infer"] == "Failed")
    print("Failing tests with no node to rebuild:", ", ".join(f"{op} {n}" for op, n in sorted(lost.items())))
    failing, passing = ([test for test in tests if test.failed is side] for side in (True, False))
    doubtful = share([test for test in passing if test.is_doubtful])
    print(f"Passing with an error above {LIMITS[8]}, counted apart: {doubtful[0]}; flagged: {doubtful[1]}")
    passing = [test for test in passing if not test.is_doubtful]
    (_, caught, _), (_, flagged, exactly) = share(failing), share(passing)
    yield count("Failing tests that are flagged", caught, len(failing), at_least=0.99)
    yield count("Passing tests that are not flagged", len(passing) - flagged, len(passing), at_least=0.95)
    yield count("  not by an exact trigger", len(passing) - exactly, len(passing), at_least=0.995)


if __name__ == "__main__":
    main(figures, folder_with=["cases.jsonl.gz"])
