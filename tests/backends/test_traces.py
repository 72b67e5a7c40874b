"""The first bad layer: TI's trace names, the shared /tmp, and the comparison with the CPU."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from tests.double import Double, fault
from tidl_regress.backends.tidl import traces
from tidl_regress.backends.tidl.backend import TidlBackend
from tidl_regress.backends.tidl.traces import (
    Trace,
    collected_from_tmp,
    find_traces,
    onnx_name,
    parse_layer_info,
    read_traces,
)
from tidl_regress.graphs import parse, weights
from tidl_regress.graphs.cpu import run_on_cpu, seeded_inputs
from tidl_regress.graphs.names import rename
from tidl_regress.harness.runner import Runner
from tidl_regress.harness.subject import Subject
from tidl_regress.job import Job
from tidl_regress.options import Options
from tidl_regress.outcome import Flow
from tidl_regress.targets import find_target

TARGET = find_target("09_02_09_00", "am68a")
OLD_NAME = "tidl_trace0001_00001_00256_00010x00014"


def subject(flow=Flow.ONNXRT, seed=0):
    model = parse(
        """g (float[1,4,8,6] x) => (y) {
            [first] t = Tanh(x)  [up] u = ConvTranspose<strides=[2,2]>(t, w)  [act] r = Relu(u)  y = Neg(r)
        }""",
        w=weights(4, 4, 2, 2, seed=seed),
    )
    rename(model, lambda name: {"r": "r; $(odd)"}.get(name, name))
    inputs = seeded_inputs(model)
    return Subject(Job(model, inputs, Options(flow=flow)), run_on_cpu(model, inputs))


@pytest.fixture(scope="module")
def shared(tmp_path_factory):
    folder = tmp_path_factory.mktemp("double")
    double = Double(folder, TARGET.release.id)
    with Runner(TidlBackend({TARGET: double.install}, timeout=60), store=folder / "runs") as runner:
        yield double, runner


@pytest.mark.parametrize("flow", [Flow.ONNXRT, Flow.TIDLRT])
def test_a_wrong_output_is_traced_once_to_its_first_bad_layer(shared, flow):
    double, runner = shared
    double.misbehave(fault("wrong"))
    seen = runner.observe(subject(flow), TARGET, fresh=True)
    (note,) = seen.notes
    assert note.startswith("first bad layer: act (Relu), at tensor r; $(odd): error ")
    assert note.endswith("at axis 1, index 0; fused into it or untraced before it: up (ConvTranspose)")
    assert len(list(seen.artifacts.glob("trace-*/input-*/traces/*"))) == 6
    runs = len(double.noted("trace"))
    assert runner.observe(subject(flow), TARGET).notes == seen.notes
    assert len(double.noted("trace")) == runs


def test_right_outputs_are_not_traced(shared):
    double, runner = shared
    runs = len(double.misbehave().noted("trace"))
    assert runner.observe(subject(), TARGET, fresh=True).notes == ()
    assert len(double.noted("trace")) == runs


@pytest.mark.parametrize(
    ("does", "why"),
    [
        ("segfault", "the traced run ended in a crash"),
        ("no-traces", "no trace matches"),
        ("say:cannot open shared object file", "cannot be trusted"),
    ],
)
def test_a_failed_trace_changes_no_outcome(shared, does, why):
    double, runner = shared
    double.misbehave(fault("wrong"), fault(does, stage="trace"))
    seen = runner.observe(subject(), TARGET, fresh=True)
    assert (seen.outcome.kind, seen.outcome.stage) == ("wrong-output", "host")
    assert seen.notes[0].startswith("first bad layer: not found")
    assert why in seen.notes[0]


def network(folder, **subgraphs):
    (folder / "tempDir").mkdir(parents=True)
    for name, rows in subgraphs.items():
        (folder / "tempDir" / f"{name}_tidl_net.bin.layer_info.txt").write_text(rows)
    return folder


def test_layer_info_gives_the_data_id_and_the_onnx_name():
    rows = "0 0 input.1_original \n1 5 x_netFormat \r\n2 3 1 /low/latency \n3 4 x_original \n"
    names = {"input.1": "input.1", "x": "x?", "x_original": "x_original"}
    found = {data_id: onnx_name(layer, names) for data_id, layer in parse_layer_info(rows).items()}
    assert found == {0: "input.1", 5: "x?", 3: "/low/latency", 4: "x_original"}


@pytest.mark.parametrize(
    ("name", "tensors"),
    [
        (f"{OLD_NAME}_float.bin", [{"a", "b"}]),
        ("tidl_trace_subgraph_1_0001_0001_0001_00004_00002_000128x00064_float.bin", [{"a"}]),
        ("C7X_1_tidl_trace_subgraph_10_0001_0001_0001_00004_00002_000128x00064_float.bin", [{"b"}]),
        ("tidl_trace_other_0001_0001_0001_00004_00002_000128x00064_float.bin", []),
        ("tidl_trace0072_00001_00256_00010x00014_float.bin", []),
        (f"{OLD_NAME}.y", []),
    ],
)
def test_trace_names_of_old_and_new_releases(tmp_path, name, tensors):
    artifacts = network(tmp_path / "artifacts", subgraph_1="1 1 a \n", subgraph_10="1 1 b \n")
    (tmp_path / name).touch()
    assert [set(trace.tensors) for trace in find_traces(artifacts, tmp_path)] == tensors


def test_parallel_runs_get_their_own_traces_and_leave_other_files_alone(tmp_path, monkeypatch):
    artifacts, shared = network(tmp_path / "artifacts", subgraph_0="1 1 a \n"), tmp_path / "tmp"
    shared.mkdir()
    monkeypatch.setattr(traces, "SHARED_FOLDER", shared)
    theirs = {f"{OLD_NAME}.y": "same name", "tidl_trace0001_1_1_1x1.y": "same id", "tidl_trace.txt": "other"}
    for name, content in theirs.items():
        (shared / name).write_text(content)

    def traced_run(number):
        (into := tmp_path / str(number)).mkdir()
        with collected_from_tmp(artifacts, into):
            (shared / f"{OLD_NAME}.y").write_text(str(number))
        return [path.read_text() for path in into.iterdir()]

    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(traced_run, range(40))) == [[str(number)] for number in range(40)]
    assert {path.name: path.read_text() for path in shared.iterdir()} == theirs


@pytest.mark.parametrize(
    ("names", "size", "read"),
    [
        ("a", 4, {"a": (2, 2)}),
        ("a", 5, {"a": (5,)}),
        ("a b", 4, {}),
        ("a c", 4, {"a": (2, 2)}),
        ("a unknown", 4, {}),
    ],
)
def test_only_a_trace_that_is_certain_is_read(tmp_path, names, size, read):
    np.ones(size, "f4").tofile(tmp_path / "trace")
    like = {"a": np.ones((2, 2)), "b": np.ones(4), "c": np.ones(3)}
    found = read_traces([Trace(tmp_path / "trace", tuple(names.split()))], like)
    assert {name: values.shape for name, (values,) in found.items()} == read
