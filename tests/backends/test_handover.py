"""What the tools are given for a job's options, and what they refuse."""

from contextlib import closing

import pytest

from tests.backends.test_tidl import TARGET, attempt, upsampler
from tests.double import Double, fault
from tests.double.importer import compile_refusals
from tidl_regress.backends.tidl.backend import TidlBackend
from tidl_regress.backends.tidl.identity import soc_doubt
from tidl_regress.errors import UserError
from tidl_regress.graphs import parse
from tidl_regress.graphs.names import rename
from tidl_regress.job import Job
from tidl_regress.options import Options
from tidl_regress.outcome import Flow
from tidl_regress.targets import find_target

PROTOTXT = "object_detection:meta_layers_names_list"


@pytest.fixture(scope="module")
def started(tmp_path_factory):
    double = Double(tmp_path_factory.mktemp("double"), TARGET.release.id)
    with closing(TidlBackend({TARGET: double.install}, timeout=60)) as backend:
        yield double, backend


@pytest.fixture
def shared(started):
    started[0].misbehave()
    return started


def test_a_file_counts_by_its_contents_and_must_exist(tmp_path):
    def digest(name, text=None):
        if text:
            (tmp_path / name).write_text(text)
        return Job(upsampler(), [], Options({PROTOTXT: str(tmp_path / name)})).digest

    assert digest("a", "one") == digest("b", "one") != digest("b", "two")
    with pytest.raises(UserError, match="absent, which cannot be read"):
        digest("absent")


def test_a_relative_file_reaches_the_tools_with_the_names_that_they_see(shared, tmp_path, monkeypatch):
    double, backend = shared
    monkeypatch.chdir(tmp_path)
    (tmp_path / "my head.prototxt").write_text('input: "u;1" name: "yolo"')
    model = upsampler()
    rename(model, lambda name: {"u": "u;1"}.get(name, name))
    assert attempt(backend, tmp_path / "kept", model, tidl={PROTOTXT: "my head.prototxt"})[0].kind == "ok"
    _, tensor, _, title, _ = double.noted("prototxt")[-1]["text"].split('"')
    assert (tensor in double.sessions[-2]["names"], title) == (True, "yolo")


def test_a_log_file_cannot_hide_a_missing_plan(tmp_path):
    double = Double(tmp_path / "tools", TARGET.release.id, planner="placeholder")
    install = double.install.model_copy(update={"no_planner": False})
    with closing(TidlBackend({TARGET: install}, timeout=60)) as backend:
        tidl = {"advanced_options:log_file_name": "diverted.log"}
        outcome, run = attempt(backend, tmp_path / "kept", tidl=tidl)
    assert outcome.kind == "compile-error"
    assert "log_file_name is not passed on" in run.notes[0]


@pytest.mark.parametrize(("tidl", "sent"), [({}, "0"), ({"advanced_options:use16BitForTopK": 1}, "1")])
def test_topk_never_meets_an_option_that_has_no_value(shared, tmp_path, tidl, sent):
    double, backend = shared
    model = parse("g (float[1,4] x) => (v, i) { [up] v, i = TopK<k=2>(x) }", opset=9)
    _, run = attempt(backend, tmp_path / "kept", model, tidl=tidl)
    assert double.sessions[-2]["options"]["advanced_options:use16BitForTopK"] == sent
    assert bool(run.notes) == (not tidl)


@pytest.mark.parametrize("flow", [Flow.ONNXRT, Flow.TIDLRT])
def test_the_runtime_is_asked_to_say_why_it_fails(shared, tmp_path, flow):
    double, backend = shared
    double.misbehave(fault("debug-says:TIDL_RT_OVX: ERROR: Verifying TIDL graph ... Failed !!!"))
    assert attempt(backend, tmp_path / "kept", flow=flow)[0].kind == "runtime-error"


def test_config_files_keep_a_batch_and_the_planners_files_where_they_belong(shared, tmp_path):
    double, backend = shared
    model = parse("g (float[2,3,4,4] x) => (y) { [up] y = Neg(x) }")
    assert attempt(backend, tmp_path / "kept", model, flow=Flow.TIDLRT)[0].kind == "ok"
    compiled = double.sessions[-2]
    assert compiled["options"]["ncTempInfoDir"] == compiled["folder"]


def test_other_kernels_are_other_tools(shared, monkeypatch):
    _, backend = shared
    prints = []
    for value in (None, "1", "0"):
        monkeypatch.setenv("TIDL_RT_AVX_REF", value) if value else monkeypatch.delenv(
            "TIDL_RT_AVX_REF", False
        )
        prints.append(backend.tools(TARGET).fingerprint)
    assert prints[0] == prints[1] != prints[2]


def test_a_pairing_of_tis_own_runner_is_accepted(tmp_path):
    target, double = find_target("11_02_17_00", "am68a"), Double(tmp_path, "11_02_17_00", runtime="1.15.0")
    with closing(TidlBackend({target: double.install}, timeout=60)) as backend:
        assert backend.tools(target).runtime == "1.15.0"


@pytest.mark.parametrize(("size", "doubted"), [(3072, True), (3872, False), (1024, False)])
def test_the_memory_size_of_a_sister_soc_is_a_doubt(tmp_path, size, doubted):
    (tmp_path / "device_config.cfg").write_text(f"DEVICE_NAME = 1\nMSMCSIZE_KB = {size}\n")
    assert bool(soc_doubt(tmp_path, TARGET)) is doubted


@pytest.mark.parametrize(
    "tidl",
    [
        {"accuracy_level": 3},
        {"max_num_subgraphs": 17},
        {"advanced_options:num_cores": 2},
        {"allow_list:layer_name": "up", "deny_list": "Relu"},
    ],
)
def test_an_option_that_the_tools_refuse_is_a_compile_error(shared, tmp_path, tidl):
    assert attempt(shared[1], tmp_path / "kept", tidl=tidl)[0].kind == "compile-error"


def test_the_double_refuses_a_call_that_is_not_whole(tmp_path):
    whole = {"tidl_tools_path": "/", "artifacts_folder": str(tmp_path), "tensor_bits": "8"}
    assert not any(compile_refusals(whole, "am68a"))
    for key in whole:
        assert next(compile_refusals({**whole, key: ""}, "am68a")) == f"{key} must be provided"
    (tmp_path / "old").touch()
    assert next(compile_refusals(whole, "am68a")) == "artifacts_folder is not empty"
