"""The readers of artifacts, logs and traces, on what TIDL really wrote."""

import shutil
from pathlib import Path

import numpy as np
import pytest

from tidl_regress.backends.tidl.artifacts import BadArtifacts, check_binaries, read_placement
from tidl_regress.backends.tidl.identity import release_notes
from tidl_regress.backends.tidl.traces import find_traces, onnx_name, parse_layer_info, read_trace
from tidl_regress.errors import BrokenInstall
from tidl_regress.logs import failures
from tidl_regress.outcome import Placement
from tidl_regress.targets import Target, find_soc, find_target, new_release

REAL = Path(__file__).with_name("real_runs")
COMPILED = (REAL / "split" / "compile.txt").read_text()


def excused(log, has_planner=False, wants_plan=True):
    return failures.without_missing_plan(log, has_planner=has_planner, wants_plan=wants_plan)


@pytest.fixture
def split(tmp_path):
    folder = shutil.copytree(REAL / "split", tmp_path / "split")
    (folder / "traces").mkdir()
    for name in (folder / "files.txt").read_text().split():
        (folder / name).write_text("not kept")
    return folder


def test_two_subgraphs_around_a_node_on_arm(split):
    placement = read_placement(split / "artifacts")
    assert placement == Placement((("first", "act"), ("second",)), ("soft",))
    check_binaries(split / "artifacts", placement)
    (split / "artifacts" / "subgraph_1_tidl_io_1.bin").unlink()
    with pytest.raises(BadArtifacts, match="subgraph_1_tidl_io_1"):
        check_binaries(split / "artifacts", placement)


def test_each_trace_is_of_one_tensor_of_its_own_subgraph(split):
    names = {name: name for name in "xrsy"}
    traces = find_traces(split / "artifacts", split / "traces")
    assert ["".join(onnx_name(name, names) for name in each.tensors) for each in traces] == list("xxrrssyy")


def test_the_row_of_the_output_layer_does_not_rename_the_first_tensor():
    assert parse_layer_info("0 0 x \n1 1 y \n2 0 y \n") == {0: "x", 1: "y"}


@pytest.mark.parametrize(
    ("written", "values"),
    [("01000000 03000000 00000000", [1, 3, 0]), ("00004040 00004040 0000803f", [3, 3, 1])],
    ids=["TopK writes int32", "ArgMax writes floats"],
)
def test_integers_are_read_in_either_form(tmp_path, written, values):
    (tmp_path / "trace").write_bytes(bytes.fromhex(written))
    assert read_trace(tmp_path / "trace", np.zeros(3, np.int64)).tolist() == values


def test_a_healthy_run_holds_no_complaint_but_the_missing_planner():
    assert "perfSimTool" in failures.install_fault(excused(COMPILED, has_planner=True))
    log = excused(COMPILED) + (REAL / "split" / "host.txt").read_text()
    assert not failures.install_fault(log)
    assert not failures.compile_failure(log)
    assert not failures.first_line(log, failures.INFERENCE_FAILED)
    assert ["Softsign" in line for line in failures.telling_lines(log)] == [True]


def test_a_plan_that_is_missing_for_another_reason_is_not_excused():
    head, mark, second = COMPILED.partition("Compiled Successfully")
    unplanned = "".join(line for line in second.splitlines(True) if "perfSimTool" not in line)
    assert failures.NO_MEMORY_PLAN in failures.compile_failure(excused(head + mark + unplanned))
    assert failures.install_fault(excused(COMPILED.replace("perfSimTool", "perfSimConfig")))


def test_a_float_network_needs_no_plan():
    log = (REAL / "float.txt").read_text()
    assert not failures.compile_failure(excused(log, has_planner=True, wants_plan=False))
    assert failures.compile_failure(excused(log, has_planner=True))


def test_a_failed_step_is_fatal_except_while_nodes_are_chosen():
    refused = (REAL / "refused.txt").read_text()
    assert "Network Optimization failed" in failures.compile_failure(refused)
    before, mark, after = excused(COMPILED).partition("[Parsing Completed]")
    assert not failures.compile_failure(before + refused + mark + after)
    assert failures.compile_failure(before + mark + refused + after)


def test_a_log_may_name_another_release_only_where_what_the_tools_print_is_unknown():
    assert release_notes(COMPILED, find_target("11_02_04_00", "am68a")) == []
    for target in (
        find_target("11_02_05_00", "am68a"),
        Target(new_release("12_00_00_00"), find_soc("am68a")),
    ):
        assert "the compile log names 11_02_04_00" in release_notes(COMPILED, target)[0]
    for release in ("11_02_17_00", "11_01_05_00"):
        with pytest.raises(BrokenInstall, match=f"are 11_02_04_00, not {release}"):
            release_notes(COMPILED, find_target(release, "am68a"))
