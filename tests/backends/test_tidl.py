"""The tidl backend against the double: every way to die, and every way to pass falsely."""

import re
import sys

import pytest

from tests.double import Double, fault
from tests.support import eventually, is_alive
from tidl_regress.backends.tidl.backend import TidlBackend
from tidl_regress.errors import BrokenInstall
from tidl_regress.graphs import parse, weights
from tidl_regress.graphs.cpu import run_on_cpu, seeded_inputs
from tidl_regress.graphs.names import rename
from tidl_regress.harness.subject import Subject
from tidl_regress.job import Job
from tidl_regress.options import Options
from tidl_regress.targets import find_target

TARGET = find_target("11_02_04_00", "am68a")


def upsampler():
    return parse(
        "g (float[1,4,8,8] x) => (y) { [up] u = ConvTranspose<strides=[2,2]>(x, w) [act] y = Relu(u) }",
        w=weights(4, 4, 2, 2),
    )


def attempt(backend, keep, model=None, suspect="up", **options):
    model = model or upsampler()
    inputs = seeded_inputs(model)
    subject = Subject(Job(model, inputs, Options(**options)), run_on_cpu(model, inputs), frozenset({suspect}))
    run = backend.run(subject.job, TARGET, keep)
    return subject.assess(run), run


@pytest.fixture(scope="module")
def shared(tmp_path_factory):
    """One worker for the module, which also shows that no fault outlives its run."""
    double = Double(tmp_path_factory.mktemp("double") / "it's got spaces", TARGET.release.id)
    backend = TidlBackend({TARGET: double.install}, timeout=60)
    yield double, backend
    backend.close()


@pytest.mark.parametrize(
    ("does", "stage", "kind", "detail"),
    [
        ("segfault", "compile", "crash", "Segmentation fault"),
        ("abort", "compile", "crash", "Aborted"),
        ("segfault", "host", "crash", "Segmentation fault"),
        ("quick-exit", "compile", "compile-error", "exit status 1"),
        ("quiet-exit", "compile", "compile-error", "exit status 0"),
        ("quiet-exit", "host", "runtime-error", "exit status 0"),
        ("raise", "host", "runtime-error", "told to raise"),
        ("wrong", "host", "wrong-output", "axis 1, index 0"),
        ("nan", "host", "wrong-output", "NaN"),
        ("wrong-shape", "host", "wrong-shape", "expected [1, 4, 16, 16]"),
        # From here on the outputs are right and the exit is clean.
        ("provider-fails", "compile", "compile-error", "fell back to the CPU"),
        ("provider-fails", "host", "runtime-error", "fell back to the CPU"),
        ("loses-allowed-nodes", "host", "runtime-error", "Entire model will run on ARM"),
        ("counts-none", "host", "runtime-error", "inference reports 0"),
        ("no-binaries", "compile", "compile-error", "subgraph_0_tidl_net.bin was not written"),
        (
            "say:[TIDL_E_DATAFLOW_INFO_NULL] Network compiler returned with error",
            "compile",
            "compile-error",
            "NULL",
        ),
        ("say:TIDL Compute Import Failed.", "compile", "compile-error", "Import Failed"),
        ("say:Subgraph Compiled with 0 Warnings and 2 Errors", "compile", "compile-error", "2 Errors"),
        ("say:TIDL Compute \x1b[31mInvoke Failed.", "host", "runtime-error", "Invoke Failed"),
        ("say: 1.5s: VX_ZONE_ERROR:[ownContextSendCmd:8] failed", "host", "runtime-error", "ownContext"),
    ],
)
def test_a_fault_is_an_outcome(shared, tmp_path, does, stage, kind, detail):
    double, backend = shared
    double.misbehave(fault(does, stage=stage))
    outcome, _ = attempt(backend, tmp_path / "kept")
    assert (outcome.kind, outcome.stage) == (kind, stage)
    assert detail in outcome.detail
    assert (tmp_path / "kept" / "compile.log").exists()


@pytest.mark.parametrize(
    ("on_arm", "kind"),
    [([], "ok"), (["Relu"], "ok"), (["ConvTranspose"], "fallback"), (["ConvTranspose", "Relu"], "fallback")],
)
def test_right_outputs_pass_only_with_the_suspect_on_the_c7x(shared, tmp_path, on_arm, kind):
    double, backend = shared
    double.misbehave(*(fault("arm", op) for op in on_arm))
    outcome, _ = attempt(backend, tmp_path / "kept")
    assert outcome.kind == kind
    assert set(outcome.placement.arm) == {{"Relu": "act", "ConvTranspose": "up"}[op] for op in on_arm}


@pytest.mark.parametrize(
    "line",
    [
        "WARNING: [TIDL_E_DATAFLOW_INFO_NULL] ti_cnnperfsim.out fails to allocate memory in MSMC.",
        "VX_ZONE_ERROR: [tivxQueueGet:401] no elements found in que",
        "tidl_graphVisualiser.out: libcgraph.so.6: cannot open shared object file",
    ],
)
def test_a_harmless_line_fails_nothing(shared, tmp_path, line):
    double, backend = shared
    double.misbehave(fault(f"say:{line}"))
    assert attempt(backend, tmp_path / "kept")[0].kind == "ok"


def test_a_crash_loses_none_of_the_log(shared, tmp_path):
    double, backend = shared
    double.misbehave(fault("segfault"))
    _, run = attempt(backend, tmp_path / "kept")
    assert re.search("last words through C stdout.*Segmentation fault", run.log, re.S)


def test_a_crash_at_teardown_is_reported_beside_the_result(shared, tmp_path):
    double, backend = shared
    double.misbehave(fault("teardown", stage="compile"))
    outcome, run = attempt(backend, tmp_path / "kept")
    assert outcome.kind == "ok"
    assert run.notes == ("compile failed at teardown, after its work: Aborted",)


@pytest.mark.parametrize(
    "line", ["WARNING: Skipping Performance Simulation", "libvx.so: cannot open shared object file"]
)
def test_a_broken_install_is_no_outcome(shared, tmp_path, line):
    double, backend = shared
    double.misbehave(fault(f"say:{line}"))
    with pytest.raises(BrokenInstall, match=line):
        attempt(backend, tmp_path / "kept")


@pytest.mark.parametrize("optimiser", [False, True])
def test_each_stage_has_its_own_process_group_and_a_short_private_folder(shared, tmp_path, optimiser):
    double, backend = shared
    double.misbehave()
    attempt(backend, tmp_path / "first", optimiser=optimiser)
    attempt(backend, tmp_path / "second", optimiser=optimiser)
    sessions = double.sessions[-4:]
    assert [session["stage"] for session in sessions] == ["compile", "host"] * 2
    assert len({session["pid"] for session in sessions}) == 4
    assert len({session["folder"] for session in sessions}) == 2
    for session in sessions:
        assert session["group"] == session["pid"]
        assert session["library_path"].split(":")[0] == str(double.tools)
        assert (session["optimiser"] == "ORT_DISABLE_ALL") is not optimiser
        paths = [value for value in session["options"].values() if "/" in value]
        assert all(
            re.fullmatch(r"[\w/]{1,64}", path) and path.startswith(session["folder"]) for path in paths
        )


def test_no_name_reaches_the_tools_as_shell_code(shared, tmp_path):
    double, backend = shared
    double.misbehave()
    odd = {"up": "up; touch x", "act": "up_ touch x", "y": "$(y) 输出", "x": "`x`"}
    model = upsampler()
    rename(model, lambda name: odd.get(name, name))
    outcome, _ = attempt(
        backend, tmp_path / "kept", model, odd["up"], tidl={"deny_list:layer_name": odd["act"]}
    )
    assert outcome.kind == "ok"
    assert (outcome.placement.offloaded, outcome.placement.arm) == ({odd["up"]}, (odd["act"],))
    session = double.sessions[-2]
    assert all(re.fullmatch(r"\w+", name, re.ASCII) for name in session["names"])
    assert session["options"]["deny_list:layer_name"] == session["names"][0]


@pytest.mark.parametrize("stage", ["compile", "host"])
def test_a_hang_is_an_outcome_and_leaves_no_process(shared, tmp_path, monkeypatch, stage):
    double, backend = shared
    double.misbehave(fault("hang", stage=stage))
    monkeypatch.setattr(backend, "_timeout", 1.5)
    outcome, _ = attempt(backend, tmp_path / "kept")
    assert (outcome.kind, outcome.stage) == ("hang", stage)
    stage_process, its_helper, _worker = double.hung_processes[-3:]
    eventually(lambda: not is_alive(stage_process) and not is_alive(its_helper), seconds=5)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("ti_cnnperfsim.out", None, "lacks ti_cnnperfsim.out"),
        ("device_config.cfg", None, "lacks device_config.cfg"),
        ("device_config.cfg", "# TDA4VM\r\nDEVICE_NAME = 0\r\n", "built for am68pa, not am68a"),
        ("version.txt", "BRANCH=REL.TIDL.11.02.17.00\n", "are 11_02_17_00, not 11_02_04_00"),
        ("version.yaml", "release_id: '11_02_04_00'\ntarget_device: J722S\n", "built for am67a"),
    ],
)
def test_probes_refuse_an_install_that_is_not_what_was_declared(double, name, content, message):
    (double.tools / name).unlink() if content is None else (double.tools / name).write_text(content)
    with pytest.raises(BrokenInstall, match=message):
        TidlBackend({TARGET: double.install}, timeout=60).tools(TARGET)


def test_the_compile_log_must_name_the_declared_release(shared, tmp_path, monkeypatch):
    double, backend = shared
    backend.tools(TARGET)
    monkeypatch.setattr(double, "release", "11_01_06_00")
    double.misbehave()
    with pytest.raises(BrokenInstall, match="are 11_01_06_00, not 11_02_04_00"):
        attempt(backend, tmp_path / "kept")


@pytest.mark.parametrize(
    ("python", "message"),
    [
        (sys.executable, "stock onnxruntime"),
        ("/no/python", "Cannot start"),
        ("/bin/false", "cannot run ONNX Runtime"),
        (None, "has ONNX Runtime 1.14.0"),
    ],
)
def test_the_python_must_have_the_wheel_of_that_release(double, python, message):
    install = double.install.model_copy(update={"python": python or double.python})
    with pytest.raises(BrokenInstall, match=message):
        TidlBackend({TARGET: install}, timeout=60).tools(TARGET)
