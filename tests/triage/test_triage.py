import io
import json
import shutil
import subprocess
import sys

import pytest

from tidl_regress.catalog import load_catalog
from tidl_regress.cli import main
from tidl_regress.files import HOME_VARIABLE, cache_home
from tidl_regress.triage import load_index, triage

OVERFLOW = "*** buffer overflow detected ***: python3 terminated"
COUNTS = "Final number of subgraphs created are : 2, - Offloaded Nodes - 5, Total Nodes - 6"
PRIVATE_CASE = """```toml
format = 1
kind = "defect"
symptom = "crash"
[[signature]]
fragments = ["{}"]
excerpt = "unchecked"
[[report]]
source = "A team's notes"
```
# The gizmo jams
## What you see
A jam.
## Cause
Unknown.
## What to do
Oil it.
"""


def cases_in(text, index=None):
    return [match.case for match in triage(text, index).matches]


@pytest.fixture
def home():
    """These tests share the session's cache, so that the cases are indexed once."""


@pytest.fixture
def command(capsys, monkeypatch):
    def run(*arguments, stdin=b""):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(stdin)))
        with pytest.raises(SystemExit) as ended:
            main(["triage", *map(str, arguments)])
        return ended.value.code, *capsys.readouterr()

    return run


@pytest.fixture
def log(tmp_path):
    path = tmp_path / "my compile.log"
    path.write_text(f"{COUNTS}\n{OVERFLOW}\nAborted (core dumped)\n")
    return path


def test_every_signature_is_found_in_its_excerpt_under_timestamps():
    index = load_index()
    for case in load_catalog().cases.values():
        for signature in case.header.signatures:
            stamped = "".join(f"[10:20:30] {line}\r\n" for line in signature.shown.splitlines())
            assert case.id in cases_in(stamped, index)


def test_a_line_that_fits_several_cases_lists_them_all():
    matches = triage(f"start\n{OVERFLOW}\nend").matches
    assert {"long_names_buffer_overflow", "detector_without_prototxt_overflow"} <= {m.case for m in matches}
    assert {match.line for match in matches} == {OVERFLOW}


def test_progress_bars_between_fragments_do_not_break_a_match():
    bars = "".join(f"[{'=' * done:77}] {done} %\r" for done in range(77))
    [match] = triage(f"config: /a/b.qunat_stats_config.txt\n{bars}Illegal instruction\n").matches
    assert match.case == "calibration_illegal_instruction"
    assert match.line == "config: /a/b.qunat_stats_config.txt ... Illegal instruction"


@pytest.mark.parametrize("text", ["TIDL-6889", "İ tracked as (tidl-6889).", "问题编号TIDL-6889已确认"])
def test_a_tracker_id_names_its_case(text):
    [match] = [match for match in triage(text).matches if match.case == "grouped_deconv"]
    assert (match.by, match.line) == ("tracker id", text)


@pytest.mark.parametrize("text", ["TIDL-68891", "XTIDL-6889", "TIDL-688"])
def test_part_of_another_id_names_nothing(text):
    assert cases_in(text) == []


def test_a_bare_segfault_makes_nothing_likely_and_gets_next_steps():
    result = triage("| TIDL Tools Version | 10_00_08_00 |\nSegmentation fault (core dumped)")
    assert {match.level for match in result.matches} == {"possible"}
    assert "ort_optimisation_level_mismatch" in [match.case for match in result.matches]
    assert "scan MODEL --sdk 10_00_08_00" in result.next_steps[0]


@pytest.mark.parametrize(
    ("line", "is_explained"),
    [
        ("/tidl_model_import_onnx.so: cannot open shared object file", True),
        ("Unsupported (import) TIDL layer type for ONNX op type --- ReduceMean", False),
    ],
)
def test_only_a_failure_explains_a_segfault(line, is_explained):
    result = triage(f"{line}\nSegmentation fault")
    assert result.matches
    assert bool(result.next_steps) != is_explained


def test_a_case_that_has_only_just_changed_is_not_kept(tmp_path, monkeypatch):
    monkeypatch.setenv(HOME_VARIABLE, str(tmp_path / "home"))
    (tmp_path / "home").mkdir()
    (tmp_path / "gizmo").mkdir()
    (tmp_path / "gizmo" / "case.md").write_text(PRIVATE_CASE.format("gizmo jammed"))
    monkeypatch.setattr("tidl_regress.triage.index.SETTLED_NS", 60 * 10**9)
    load_index([tmp_path / "gizmo"])
    assert not cache_home().exists()
    monkeypatch.setattr("tidl_regress.triage.index.SETTLED_NS", 0)
    load_index([tmp_path / "gizmo"])
    assert cache_home().exists()


def test_the_index_follows_each_change_to_a_case(tmp_path, monkeypatch):
    monkeypatch.setattr("tidl_regress.triage.index.SETTLED_NS", 0)
    monkeypatch.setattr("tidl_regress.catalog.load.PACKAGED_CASES", tmp_path)
    case = tmp_path / "gizmo" / "case.md"
    case.parent.mkdir()
    (tmp_path / "other").mkdir()
    (tmp_path / "other" / "case.md").write_text(PRIVATE_CASE.format("something else"))
    assert [entry.id for entry in load_index([tmp_path]).entries] == ["other"]
    for fragment in ("gizmo jammed", "gizmo has seized"):
        case.write_text(PRIVATE_CASE.format(fragment))
        assert cases_in(fragment, load_index([tmp_path])) == ["gizmo"]
    case.write_text("broken")
    assert load_index([tmp_path]).broken == load_index([tmp_path]).broken != []
    shutil.rmtree(case.parent)
    assert ([entry.id for entry in load_index([tmp_path]).entries], load_index([tmp_path]).broken) == (
        ["other"],
        [],
    )


def test_a_damaged_or_unwritable_cache_changes_nothing(log, monkeypatch):
    expected = load_index()
    for path in cache_home().glob("triage/*.json"):
        path.write_text("[1")
    assert load_index() == expected
    monkeypatch.setenv(HOME_VARIABLE, str(log))
    assert load_index() == expected


def test_json_has_one_object_for_each_log_and_only_the_facts_given(command, log):
    status, out, _ = command(log, "--json", "-", stdin=b"nothing to see")
    first, second = json.loads(out)
    assert status == 0
    assert (first["log"], first["facts"]) == (str(log), {"subgraphs": 2, "offloaded": 5, "total": 6})
    assert ("long_names_buffer_overflow", OVERFLOW) in {(m["case"], m["line"]) for m in first["matches"]}
    assert (second["log"], second["matches"], second["facts"]) == ("-", [], {})
    assert json.loads(command("--json", log)[1]) == [first]


def test_the_terminal_shows_line_case_and_check_as_text(command):
    status, out, _ = command(stdin=f"{OVERFLOW} [bold]é\x1b]0;title\x07 and some more words".encode())
    assert status == 0
    assert f"> {OVERFLOW} [bold]é\\x1b]0;title\\x07" in out
    assert "long_names_buffer_overflow" in out
    assert "alternatives" in out
    assert "Check: Suspect it if tensor names are long" in out


def test_a_bad_file_does_not_hide_the_others(command, log):
    status, out, err = command(log.with_name("absent.log"), log.parent, log)
    assert status == 2
    absent, folder = err.splitlines()
    assert absent.endswith("No such file or directory")
    assert "holds no compiled artifacts" in folder
    assert "long_names_buffer_overflow" in out


def test_a_release_and_a_soc_can_be_given_for_a_log(command, log):
    status, out, _ = command(log, "--json", "--sdk", "11.2.19.0", "--soc", "TDA4VM")
    [result] = json.loads(out)
    assert (status, result["facts"]["release"], result["facts"]["soc"]) == (0, "11_02_19_00", "am68pa")
    assert result["notes"] == ["11_02_19_00 is not in the table; it is read as 11_02_17_00."]
    assert "It was reported on am68pa." in result["matches"][0]["reasons"]


def test_private_cases_are_added_and_a_broken_one_is_named(command, tmp_path):
    for name, text in {"gizmo": PRIVATE_CASE.format("gizmo jammed"), "torn": "torn"}.items():
        (tmp_path / name).mkdir()
        (tmp_path / name / "case.md").write_text(text)
    status, out, err = command("--cases", tmp_path, stdin=b"the gizmo jammed")
    assert (status, "Oil it." in out, "torn" in err) == (0, True, True)


def test_it_imports_neither_onnx_nor_the_catalog_once_it_has_an_index(log, monkeypatch):
    def imported():
        arguments = [sys.executable, "-X", "importtime", "-m", "tidl_regress", "triage", log]
        report = subprocess.run(arguments, capture_output=True, text=True, check=True).stderr
        return {"numpy", "onnx", "tidl_regress.catalog"}.intersection(report.split())

    monkeypatch.setattr("tidl_regress.triage.index.SETTLED_NS", 0)
    load_index()
    assert imported() == set()
