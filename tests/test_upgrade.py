"""`cases --from --to`."""

import json

import pytest

from tests.support import command
from tidl_regress.catalog.evidence import State
from tidl_regress.catalog.status import Grade, Status
from tidl_regress.catalog.upgrade import shift

MOVE = ("cases", "--from", "9.2", "--to", "11.0", "--soc", "TDA4VL-Q1")


@pytest.mark.parametrize(
    ("before", "after", "grade", "expected"),
    [
        ("works", "fails", "reported", "newly-failing"),
        ("not-offloaded", "fails", "source-build", "newly-failing"),
        ("possible", "fails", "observed", "first-seen"),
        ("works", "limit", "reported", "newly-limited"),
        ("fails", "not-offloaded", "predicted", "newly-limited"),
        ("fails", "works", "reported", "fixed"),
        ("fails", "fails", "promised", "promised"),
        ("fails", "works", "predicted", "newly-offloaded"),
        ("limit", "works", "observed", "newly-offloaded"),
        ("fails", "unknown", "unknown", "unknown"),
        ("works", "possible", "inferred", "unknown"),
        ("possible", "works", "observed", "unknown"),
        ("fails", "fails", "inferred", "on-both"),
        ("unknown", "possible", "inferred", "unknown-on-both"),
        ("works", "works", "inferred", "on-neither"),
    ],
)
def test_only_a_known_failure_that_then_works_is_fixed(before, after, grade, expected):
    assert shift(Status(State(before), Grade.REPORTED), Status(State(after), Grade(grade))) == expected


def test_tidl_6889_is_limited_by_the_upgrade_and_not_fixed():
    ended = command(*MOVE, "--operator", "ConvTranspose")
    assert ended.out.startswith("From 09_02_06_00 to 11_00_06_00, on am68a\n")
    lists = {part.partition(" (")[0]: part for part in ended.out.split("\n\n")}
    assert "grouped_deconv: " in lists["Newly limited"]
    assert "GridSample" in lists["Newly offloaded"]
    (case,) = json.loads(command(*MOVE, "--json", "TIDL-6889").out)["cases"]
    assert (case["shift"], case["to"]) == ("newly-limited", {"state": "not-offloaded", "grade": "predicted"})


@pytest.mark.parametrize(
    "arguments",
    [MOVE[:3], MOVE[:5], (*MOVE, "--sdk", "9.2"), (*MOVE, "--soc", "am69a"), (*MOVE, "--to", "10.0,11.0")],
)
def test_a_comparison_is_of_two_releases_on_one_soc(arguments):
    ended = command(*arguments)
    assert (ended.status, ended.out, "A comparison" in ended.err) == (2, "", True)
