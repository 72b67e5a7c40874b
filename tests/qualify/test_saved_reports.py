"""What counts as worse, and every way to a false exit 0. The reports are made up here, so nothing runs."""

import itertools
import json
import re
from dataclasses import replace
from html.parser import HTMLParser

import pytest
from markdown_it import MarkdownIt

from tests.support import command
from tidl_regress.outcome import Kind, Outcome, Placement, Stage
from tidl_regress.qualify import run
from tidl_regress.results.report import Result, RunReport, Seen

pytestmark = pytest.mark.usefixtures("no_packaged_cases")

OLD, NEW = "11_02_04_00", "11_02_13_00"
ALL, SOME, NONE = Placement((("a", "b"),)), Placement((("a",),), ("b",)), Placement((), ("a", "b"))

OK = Outcome(Kind.OK, Stage.HOST, error=0.001, limit=0.05, placement=ALL)
WRONG = replace(OK, kind=Kind.WRONG_OUTPUT, error=0.5)
ON_ARM = Outcome(Kind.FALLBACK, Stage.COMPILE, error=0, limit=1e-8, placement=NONE)
REFUSED = Outcome(Kind.COMPILE_ERROR, Stage.COMPILE)
CRASH = Outcome(Kind.CRASH, Stage.COMPILE)
HANG = Outcome(Kind.HANG, Stage.COMPILE)


def result(sdk, outcome=OK, twin=OK, **fields):
    ran = {"outcome": outcome, "digest": "toy", "basis": "observed", "fingerprint": f"tools-{sdk}"}
    ran["twin"] = twin and Seen(outcome=twin, digest="twin")
    base = {"case": "one", "soc": "am68a", "backend": "tidl", "verdict": "KNOWN", "reason": "as made up"}
    return Result(sdk=sdk, **{**base, **(ran if outcome else {}), **fields})


def idle(sdk, verdict="NOT_RUN", **fields):
    return result(sdk, None, case="two", verdict=verdict, **fields)


@pytest.fixture
def save(tmp_path):
    numbers = itertools.count()

    def write(*results, complete=True):
        path = tmp_path / f"run{next(numbers)}.json"
        RunReport.of(results, complete=complete).write(path)
        return path

    return write


def qualify(*arguments):
    ended = command("qualify", "--baseline", OLD, "--candidate", NEW, "--json", *arguments)
    found = json.loads(ended.out)
    assert found["exit_status"] == ended.status
    return found


@pytest.mark.parametrize(
    ("before", "after", "change", "status"),
    [
        (OK, OK, "same", 0),
        (WRONG, WRONG, "same", 0),
        (CRASH, CRASH, "same", 0),
        (OK, WRONG, "regressed", 1),
        (OK, replace(WRONG, stage=Stage.BOARD, limit=0), "regressed", 1),
        (ON_ARM, CRASH, "regressed", 1),
        (REFUSED, WRONG, "worse-failure", 1),
        (REFUSED, CRASH, "worse-failure", 1),
        (OK, ON_ARM, "lost-offload", 1),
        (OK, replace(OK, placement=SOME), "lost-offload", 1),
        (OK, replace(OK, placement=Placement((("fused",),), ("renamed",))), "lost-offload", 1),
        (OK, replace(OK, placement=Placement((("a",), ("b",)))), "lost-offload", 1),
        (OK, replace(OK, error=0.02), "less-accurate", 1),
        (WRONG, replace(WRONG, error=2.0), "less-accurate", 1),
        (WRONG, replace(WRONG, error=None), "less-accurate", 1),
        (replace(WRONG, placement=SOME), replace(WRONG, error=2.0), "less-accurate", 1),
        (OK, replace(OK, error=0.003), "same", 0),
        (OK, replace(OK, kind=Kind.FALLBACK), "same", 0),
        (WRONG, CRASH, "other-failure", 2),
        (WRONG, REFUSED, "other-failure", 2),
        (replace(CRASH, signature_seen=True), CRASH, "other-failure", 2),
        (WRONG, replace(OK, error=0.5, limit=0.9), "not-comparable", 2),
        (OK, replace(OK, placement=None, limit=None), "not-comparable", 2),
        (WRONG, OK, "fixed", 0),
        (WRONG, ON_ARM, "moved-to-arm", 0),
        (WRONG, replace(OK, placement=SOME), "moved-to-arm", 0),
        (CRASH, REFUSED, "milder-failure", 0),
        (ON_ARM, replace(OK, error=0.02), "gained-offload", 0),
        (replace(OK, error=0.02), OK, "more-accurate", 0),
    ],
)
def test_the_table_holds_for_toys_and_twins(save, before, after, change, status):
    of_toy = qualify(save(result(OLD, before), result(NEW, after)))
    of_twin = qualify(save(result(OLD, twin=before), result(NEW, twin=after)))
    assert [each["change"] for each in of_toy["comparisons"]] == [change, "same"]
    assert [each["change"] for each in of_twin["comparisons"]] == ["same", change]
    assert of_toy["exit_status"] == of_twin["exit_status"] == status


DOUBTFUL = {
    "lost": ([result(OLD, case="two")], "the candidate has none"),
    "lost SoC": ([result(OLD, soc="am62a")], "Nothing ran on both sides for am62a"),
    "lost board": ([result(OLD, last_stage="board")], "the candidate has none"),
    "lost twin": ([result(OLD, case="two"), result(NEW, case="two", twin=None)], "the candidate has none"),
    "skipped": ([result(OLD, case="two"), idle(NEW)], "the candidate has none"),
    "no baseline": ([result(NEW, WRONG, case="two")], "the baseline has none"),
    "wedged": ([idle(OLD, cut_short=True), idle(NEW, cut_short=True)], "is incomplete"),
    "inconclusive": ([idle(OLD, "INCONCLUSIVE"), result(NEW, case="two")], "INCONCLUSIVE results (1)"),
    "other toy": (
        [result(OLD, case="two"), result(NEW, WRONG, case="two", digest="x")],
        "not the same in every",
    ),
    "disagreement": ([result(OLD, WRONG)], "reports disagree on one on am68a: ok, wrong-output"),
    "two builds": ([result(NEW, fingerprint="another")], "different builds"),
    "mixed": ([result(OLD, backend="arm"), result(NEW, backend="arm")], "mix the backends arm and tidl"),
    "model": ([idle(OLD, is_case=False), idle(NEW, is_case=False)], "no result for two, which was asked for"),
}


def test_lost_offload_gives_both_counts_where_other_nodes_came_off_arm(save):
    before = replace(OK, placement=Placement((("a",),), ("b", "c", "d")))
    after = replace(OK, placement=Placement((("b", "c", "d"),), ("a",)))
    reports = save(result(OLD, before), result(NEW, after))
    ended = command("qualify", "--baseline", OLD, "--candidate", NEW, reports)
    assert ended.status == 1
    assert "Lost offload" in ended.out
    assert "nodes on Arm: 3 -> 1; 3 came off it, but now on Arm: a" in ended.out


@pytest.mark.parametrize(("others", "why"), DOUBTFUL.values(), ids=DOUBTFUL)
def test_a_doubt_means_could_not_tell_unless_something_is_provably_worse(save, others, why):
    reports = [save(result(OLD), result(NEW)), save(*others)]
    found = qualify(*reports)
    assert (found["exit_status"], found["conclusion"]) == (2, "could not tell")
    assert why in json.dumps(found)
    assert qualify(*reports, save(result(OLD, case="z"), result(NEW, CRASH, case="z")))["exit_status"] == 1


def test_more_ways_to_tell_nothing(save):
    def doubts(*arguments):
        found = qualify(*arguments)
        assert found["exit_status"] == 2
        return " ".join(found["doubts"])

    sound = [result(OLD), result(NEW)]
    predicted = {"backend": "embedded", "basis": "predicted"}
    assert "incomplete" in doubts(save(*sound, complete=False))
    assert "Nothing ran" in doubts(save(idle(OLD), idle(NEW)))
    assert "never qualify" in doubts(save(result(OLD, **predicted), result(NEW, **predicted)))
    assert "never qualify" in doubts(save(result(OLD, **predicted), result(NEW, ON_ARM, **predicted)))
    assert "very same files" in doubts(save(result(OLD), result(NEW, fingerprint=f"tools-{OLD}")))
    assert "am62a, which was asked for" in doubts(save(*sound), "--soc", "am68a,am62a")
    assert "tidlrt, which was asked for" in doubts(save(*sound), "--flow", "both")
    ended = command("qualify", "--baseline", save(result(OLD)), "--candidate", save(result(OLD)))
    assert (ended.status, f"{OLD} is on both sides" in ended.out) == (2, True)


def test_reports_of_several_machines_are_merged(save):
    old = [save(result(OLD), idle(OLD)), save(result(OLD), result(OLD, WRONG, soc="am62a"))]
    new = [save(result(NEW), idle(NEW), result(NEW, case="added")), save(result(NEW, soc="am62a"))]
    found = qualify(*old, *new)
    assert (found["exit_status"], found["doubts"]) == (0, [])
    assert found["counts"] == {"fixed": 1, "no-baseline": 2, "not-run": 1, "same": 3}
    sides = [
        word
        for flag, paths in (("--baseline", old), ("--candidate", new))
        for p in paths
        for word in (flag, p)
    ]
    assert json.loads(command("qualify", *sides, "--json").out)["comparisons"] == found["comparisons"]


def test_what_fails_on_both_sides_is_named_though_it_is_no_worse(save):
    ended = command(
        "qualify", "--baseline", OLD, "--candidate", NEW, save(result(OLD, CRASH), result(NEW, CRASH))
    )
    assert ended.status == 0
    assert "Failing on both sides (1)\n  one on am68a\n      crash at compile\n" in ended.out


def test_saved_timings_are_listed_as_unconfirmed_and_small_ones_not_at_all(save):
    def change(before, after):
        found = qualify(save(result(OLD, compile_seconds=before), result(NEW, compile_seconds=after)))
        assert found["exit_status"] == 0
        return found["comparisons"][0]

    assert change(0.1, 0.9)["change"] == change(100, 140)["change"] == "same"
    assert change(2, 20)["detail"].startswith("2.0 s -> 20.0 s; not timed side by side")


@pytest.mark.parametrize(
    ("arguments", "why"),
    [
        ("--baseline RUN --candidate RUN", "must be one release"),
        (
            f"--baseline {OLD} --candidate 11_02_17_00 RUN",
            f"holds none for 11_02_17_00. It holds {OLD}, {NEW}",
        ),
        (f"--baseline {OLD} --candidate {NEW} RUN --soc am62a", "none that fit the selection"),
        (f"--baseline {OLD} --candidate {NEW} absent.json", "No such file"),
        (f"--baseline {OLD} --candidate {NEW} RUN -o RUN", "never overwritten"),
        (f"--baseline {OLD} --candidate {NEW} RUN -o q.pdf", "must end in one of"),
        (f"--baseline {OLD} --candidate {NEW} RUN --report q.json", "no run to write"),
        (f"--baseline {OLD},{NEW} --candidate {NEW}", "takes one release"),
        (f"--baseline {NEW} --candidate 11.2.13.0 --backend arm", f"are both {NEW}"),
        (f"--baseline {OLD} --candidate {NEW} --board evm.invalid", "--baseline-board"),
    ],
)
def test_bad_input_is_one_line(save, arguments, why):
    report = save(result(OLD), result(NEW))
    before = report.read_bytes()
    ended = command("qualify", *(report if word == "RUN" else word for word in arguments.split()))
    assert (ended.status, ended.out, ended.err.count("\n")) == (2, "", 1)
    assert why in ended.err
    assert report.read_bytes() == before


def test_a_fault_of_our_own_is_not_a_verdict(save, monkeypatch):
    monkeypatch.setattr(run, "conclude", lambda *_: 1 / 0)
    assert (
        command("qualify", "--baseline", OLD, "--candidate", NEW, save(result(OLD), result(NEW))).status == 2
    )


class Page(HTMLParser):
    def __init__(self, source):
        super().__init__()
        self.tags, self.attributes, self.text = set(), set(), ""
        self.feed(source)

    def handle_starttag(self, tag, attrs):
        self.tags.add(tag)
        self.attributes |= {name for name, _ in attrs}

    def handle_data(self, data):
        self.text += data


def test_users_text_stays_text_in_every_format(save, tmp_path):
    name = '`"><img src=x onerror=y> [a](b) *c*\x1b[2J\n# d'
    shown = name.replace("\x1b", "\\x1b").replace("\n", "\\n")
    own = {"case": name, "is_case": False, "twin": None, "notes": (name,)}
    report = save(
        result(OLD, **own),
        result(NEW, replace(WRONG, detail=name), **own),
        idle(NEW, "INCONCLUSIVE", reason=name),
    )
    page, text = tmp_path / "q.html", tmp_path / "q.md"
    ended = command("qualify", "--baseline", OLD, "--candidate", NEW, report, "-o", page, "-o", text)
    assert (ended.status, "\x1b" in ended.out, shown in ended.out) == (1, False, True)
    for source in (page.read_text(), MarkdownIt().render(text.read_text())):
        parsed = Page(source)
        assert parsed.text.count(shown) >= 4
        assert not parsed.tags & {"img", "script", "link", "em"}
        assert not parsed.attributes & {"src", "onerror"}
    assert not re.search(r"https?:|url\(|@import", page.read_text())


@pytest.mark.parametrize(
    ("toy", "twin", "doubt"),
    [(HANG, HANG, "raise --timeout"), (CRASH, CRASH, "No model gave outputs"), (HANG, OK, "")],
)
def test_failing_alike_is_no_pass_where_nothing_was_tested(save, toy, twin, doubt):
    found = qualify(save(result(OLD, toy, twin), result(NEW, toy, twin)))
    assert (found["exit_status"], doubt in " ".join(found["doubts"])) == (2 if doubt else 0, True)


def test_each_side_says_whether_tools_or_the_predictor_gave_it(save):
    observed, predicted = save(result(OLD)), save(result(NEW, backend="embedded", basis="predicted"))
    ended = command("qualify", "--baseline", observed, "--candidate", predicted)
    assert f"{OLD} on am68a: tools " in ended.out
    assert f"{NEW} on am68a: predictor " in ended.out
