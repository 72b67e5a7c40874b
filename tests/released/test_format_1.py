"""What release 0.1.0 stored opens whole. Commit 226e78f wrote the files in format_1/; never edit them."""

import json
from pathlib import Path

import pytest

from tests.support import command, run_cases
from tidl_regress.backends.tidl.installs import Registry
from tidl_regress.catalog import load_catalog
from tidl_regress.catalog.observations import ObservationFile
from tidl_regress.catalog.toy import is_current
from tidl_regress.results.report import RunReport

STORED = Path(__file__).with_name("format_1")
FILES = {
    **dict.fromkeys((STORED / "observed.json", STORED / "predicted.json"), RunReport),
    **dict.fromkeys(sorted(STORED.glob("cases/*/runs/*.json")), ObservationFile),
    STORED / "installs.json": Registry,
}


def leaves(value, path=()):
    if isinstance(value, dict | list) and value:
        for key, each in value.items() if isinstance(value, dict) else enumerate(value):
            yield from leaves(each, (*path, key))
    else:
        yield path, value


@pytest.mark.parametrize(("path", "document"), FILES.items(), ids=[path.name for path in FILES])
def test_no_value_is_lost_or_changed(path, document):
    stored = dict(leaves(json.loads(path.read_bytes())))
    opened = dict(leaves(document.read(path).model_dump(mode="json")))
    assert {key: opened.get(key, "lost") for key in stored} == stored


def test_a_case_still_builds_the_toy_that_was_observed():
    case = load_catalog([STORED / "cases"], packaged=False).find("team_pad")
    assert [is_current(case, seen) for seen in case.observations] == [True] * 4


def test_its_observations_are_still_what_a_run_is_held_to(tmp_path, no_packaged_cases):
    where = "--sdk", "11_02_13_00", "--soc", "am68a", "--backend", "arm"
    ended, report = run_cases(tmp_path, *where, "--cases", STORED / "cases")
    assert (ended.status, [result["verdict"] for result in report["results"]]) == (0, ["KNOWN"])


def test_a_saved_report_still_gives_its_regression():
    ended = command(
        "qualify", "--baseline", "11_01_06_00", "--candidate", "11_02_13_00", STORED / "observed.json"
    )
    assert (ended.status, "Regressions (1)" in ended.out) == (1, True)


def test_the_python_names_of_its_manual_are_still_there():
    from tidl_regress.backends.embedded import COMMON_RULES, predict, rules_for
    from tidl_regress.backends.embedded.layer import H, W
    from tidl_regress.backends.embedded.rule import Rule, Source
    from tidl_regress.graphs.names import rename
    from tidl_regress.graphs.padded_pool import zero_pad_before

    rule = Rule("Softmax", "A message", lambda n: n.axis(W) not in {H, W}, Source.MEASURED, since="11.0")
    assert rule.scope == "from 11.0; every SoC"
    assert all(map(callable, (predict, rules_for, rename, zero_pad_before)))
    assert COMMON_RULES
