import json
import shutil
import subprocess
import sys

import pytest

from tests.support import command, edit
from tidl_regress.backends.tidl.installs import Install, Registry
from tidl_regress.catalog import PACKAGED_CASES, Case
from tidl_regress.catalog.export import ExportedCase
from tidl_regress.catalog.observations import Observation, ObservationFile
from tidl_regress.catalog.toy import toy_of
from tidl_regress.outcome import Flow, Kind, Outcome, Stage

CASES = {
    "garbage_up": """
        kind = "defect"
        symptom = "wrong-output"
        aliases = ["BUG-1", "BUG-2"]
        keywords = ["decoder"]
        operators = ["ConvTranspose"]
        toy = "sourced"
        trigger = "exact"
        inferred = ["The kernel size."]
        report = [
            { source = "Thread", url = "https://example.org/1", releases = ["9.2"], socs = ["TDA4VL"] },
            { source = "Thread", url = "https://example.org/1", says = "fixed", releases = ["11.0"] },
        ]""",
    "slow_pool": """
        kind = "limit"
        symptom = "fallback"
        aliases = ["BUG-2"]
        operators = ["MaxPool"]
        flows = ["tvm"]
        toy = "guess"
        trigger = "broad"
        report = [{ source = "Manual", releases = ["10.0"], socs = ["am62a"] }]""",
    "no_tools": """
        kind = "setup"
        symptom = "setup-error"
        signature = [{ fragments = ["cannot open libvx"], excerpt = "cannot open libvx" }]
        report = [{ source = "Forum" }]""",
}


def write_case(root, name, header, title="A title"):
    folder = root / name
    folder.mkdir(parents=True)
    body = "## What you see\nSeen.\n## Cause\nCaused.\n## What to do\nDone.\n"
    (folder / "case.md").write_text(f"```toml\nformat = 1\n{header}\n```\n# {title}\n{body}", "utf-8")
    if "trigger" in header:
        shutil.copy(PACKAGED_CASES / "grouped_deconv" / "model.py", folder)


@pytest.fixture
def root(tmp_path, monkeypatch):
    for name, header in CASES.items():
        write_case(tmp_path / "packaged", name, header)
    monkeypatch.setattr("tidl_regress.catalog.load.PACKAGED_CASES", tmp_path / "packaged")
    return tmp_path / "packaged"


@pytest.fixture
def run(root):
    def run(*arguments, status=0):
        ended = command("cases", *arguments)
        assert ended.status == status
        return ended

    return run


def observe(root, kind, *, twin=False, digest=None):
    seen = Observation(
        sdk="09_02_06_00",
        soc="am68a",
        backend="tidl",
        variant="default",
        flow="onnxrt",
        twin=twin,
        last_stage="host",
        digest=digest or toy_of(Case.read(root), "default", Flow.ONNXRT).job.digest,
        fingerprint="",
        runtime="1.14.0",
        day="2026-01-01",
        outcome=Outcome(kind, Stage.HOST),
    )
    (root / "runs").mkdir(parents=True)
    ObservationFile(format=1, observations=[seen]).write(root / "runs" / seen.file_name)


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ("", "garbage_up no_tools slow_pool"),
        ("--kind Limit,setup", "no_tools slow_pool"),
        ("--symptom wrong_output --symptom fallback", "garbage_up slow_pool"),
        ("--operator convtranspose", "garbage_up"),
        ("--operator Conv", ""),
        ("--flow tvm", "slow_pool"),
        ("--kind defect --flow tvm", ""),
        ("DECODER caused", "garbage_up"),
        ("my decodder on a unicorn", "garbage_up"),
        ("caused --kind limit", "slow_pool"),
        ("bug1", "garbage_up"),
        ("--sdk 9.2.77.0", "garbage_up"),
        ("libvx", "no_tools"),
        ("zyzzyva", ""),
        ("bug-1", "garbage_up"),
        ("BUG-2", "garbage_up slow_pool"),
        ("--sdk 9.2", "garbage_up"),
        ("--sdk 10.0", "garbage_up slow_pool"),
        ("--sdk 10.0 --soc TDA4VM", ""),
        ("--sdk 11.0 --soc am68a", ""),
        ("--soc am62a", "slow_pool"),
        ("--soc all", "garbage_up slow_pool"),
    ],
)
def test_filters(run, arguments, expected):
    assert [case["id"] for case in json.loads(run("--json", *arguments.split()).out)] == expected.split()


def test_json_is_the_published_record(run):
    [record] = json.loads(run("garbage_up", "--json").out)
    assert (record["title"], record["aliases"], record["has_toy"]) == ("A title", ["BUG-1", "BUG-2"], True)
    assert record["sources"] == [{"name": "Thread", "url": "https://example.org/1"}]
    assert record.keys() == ExportedCase.model_json_schema()["properties"].keys()
    assert ExportedCase.model_validate(record).reports[0].socs == ["am68a"]


def test_guessed_toys_are_counted_apart(run):
    assert run().out.endswith("Cases: 3. Toys built from a source: 1. Guessed toys: 1. No toy: 1.\n")


def test_a_status_says_how_it_is_known(run):
    assert "wrong-output (reported on 09_02_06_00)" in run("--sdk", "9.2", "--soc", "am68a").out
    later = run("--sdk", "10.0", "--soc", "am68a")
    assert "(reported on 09_02_06_00; inferred: carried from an earlier release)" in later.out
    assert "Not listed: 2 more that may apply" in later.err


def test_a_registered_release_inherits_its_parents_evidence(run, tmp_path):
    install = Install(
        release="13_00_00_00", soc="am68a", tools=tmp_path, python=tmp_path, parent="09_02_06_00"
    )
    Registry(format=1, installs=[install]).write(Registry.path())
    assert "garbage_up" in run("--sdk", "13_00_00_00", "--soc", "am68a").out


def test_shows_one_case(run):
    page = run("BUG-1", "--sdk", "11.0", "--soc", "am68a").out
    for part in ("garbage_up: A title", "works (reported on", "Caused.", "example.org/1", "The kernel size."):
        assert part in page
    assert "no release named" in run("no_tools").out


@pytest.mark.parametrize(
    ("digest", "shown"), [(None, "works (observed"), ("stale", "wrong-output (reported")]
)
def test_only_an_observation_of_todays_toy_outranks_a_report(run, root, digest, shown):
    observe(root / "garbage_up", Kind.OK, digest=digest)
    assert f"(onnxrt): {shown}" in run("garbage_up", "--sdk", "9.2", "--soc", "am68a", "--flow", "onnxrt").out


@pytest.mark.parametrize("twin", [False, True])
def test_an_observed_failure_of_the_toy_lists_the_case(run, root, twin):
    edit(root / "garbage_up" / "case.md", 'releases = ["9.2"]', 'releases = ["10.0"]')
    observe(root / "garbage_up", Kind.WRONG_OUTPUT, twin=twin)
    assert ("wrong-output at host (observed on 09_02_06_00)" in run("--sdk", "9.2").out) is not twin


def test_what_may_apply_is_counted_and_can_be_listed(run):
    target = "--sdk", "10.0", "--soc", "TDA4VM", "--kind", "defect"
    assert "Not listed: 1 more that may apply" in run(*target).err
    assert "possible: wrong-output (reported on 09_02_06_00 for am68a" in run(*target, "--possible").out


def test_private_text_stays_text(run, tmp_path):
    title = "[red]Größe\x1b[2J"
    write_case(tmp_path / "team", "ours", CASES["no_tools"], title)
    for arguments in ((), ("ours",)):
        assert "[red]Größe\\x1b[2J" in run(*arguments, "--cases", tmp_path / "team").out
    assert json.loads(run("ours", "--json", "--cases", tmp_path / "team").out)[0]["title"] == title


def test_a_broken_case_is_named_and_the_rest_are_listed(run, root):
    write_case(root, "torn", "kind = ")
    listing = run("--json")
    assert len(json.loads(listing.out)) == 3
    assert "torn" in listing.err
    assert "case.md" in run("torn", status=2).err


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("garbage_upp", "Nearest: garbage_up"),
        ("BUG-3", "No case has the tracker id BUG-3."),
        ("bug3", "No case has the tracker id BUG-3."),
        ("--kind bug", "Choose from: defect, limit, setup"),
        ("--symptom slow", "Unknown symptom"),
        ("--flow caffe", "Unknown flow"),
        ("--sdk 3.3", "Unknown release"),
        ("--soc tda9", "Unknown SoC"),
        ("--soc am62", "No release serves am62"),
        ("--cases nowhere", "not a folder"),
    ],
)
def test_bad_input(run, arguments, message):
    result = run(*arguments.split(), status=2)
    assert message in result.err
    assert not result.out


def test_the_packaged_cases_are_listed_without_onnx_or_numpy():
    script = (
        "import sys; sys.modules.update(onnx=None, numpy=None);"
        "from tidl_regress.cli import main; main(['cases', '--json', '--kind', 'defect'])"
    )
    printed = subprocess.run([sys.executable, "-c", script], capture_output=True, check=True).stdout
    assert "grouped_deconv" in [case["id"] for case in json.loads(printed)]
