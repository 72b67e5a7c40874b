"""`diagnose` as a user runs it: on the embedded backend, and on a double that is told how to misbehave."""

import json
import shlex
from dataclasses import replace

import numpy as np
import onnx
import pytest

from tests.double import Double, fault
from tests.support import command, register
from tidl_regress.backends.base import Run
from tidl_regress.backends.embedded import EmbeddedBackend
from tidl_regress.backends.embedded.widths import WIDE_OUTPUTS, WIDE_WEIGHTS
from tidl_regress.catalog import load_catalog
from tidl_regress.compare import Distance
from tidl_regress.diagnose import diagnose
from tidl_regress.diagnose.advice import Adviser
from tidl_regress.diagnose.compiled import Compiled
from tidl_regress.diagnose.mixed_precision import Lists, MixedPrecision, with_every_wide_tensor
from tidl_regress.graphs import floats, parse, weights
from tidl_regress.graphs.cpu import run_on_cpu, seeded_inputs
from tidl_regress.graphs.names import rename
from tidl_regress.graphs.view import view
from tidl_regress.harness.models import ModelOptions, model_subject
from tidl_regress.harness.runner import Runner
from tidl_regress.harness.subject import Subject
from tidl_regress.job import Job
from tidl_regress.options import Options
from tidl_regress.outcome import Kind, Origin, Outcome, Stage
from tidl_regress.targets import find_target

TARGET = ("--sdk", "09_02_09_00", "--soc", "am68a")


@pytest.fixture
def lossy(tmp_path):
    """One weight of the middle layer is so large that the others round to nothing."""
    middle = weights(8, 8, 1, 1, seed=1)
    middle[0, 0] = 200
    last = weights(4, 8, 1, 1, seed=2)
    last[:, 0] = 0
    model = parse(
        "g (float[1,8,8,8] x) => (y) { a = Conv(x, u) b = Conv(a, v) c = Relu(b) y = Conv(c, w) }",
        u=weights(8, 8, 1, 1),
        v=middle,
        w=last,
    )
    rename(model, lambda name: {"c": "<i>c</i>"}.get(name, name))
    onnx.save(model, tmp_path / "lossy.onnx")
    return tmp_path / "lossy.onnx"


def decoder(folder, group):
    model = parse(
        f"""g (float[1,4,8,6] x) => (y) {{
            [up] u = ConvTranspose<strides=[2,2], group={group}>(x, w)  t = Neg(u)  y = Tanh(t)
        }}""",
        w=weights(4, 4 // group, 2, 2),
    )
    onnx.save(model, folder / "my net.onnx")
    np.savez(folder / "x.npz", x=np.random.RandomState(0).uniform(-1, 1, (1, 4, 8, 6)).astype("f"))
    return folder / "my net.onnx", "--inputs", folder / "x.npz", *TARGET


def test_it_names_the_layer_that_loses_and_its_advice_makes_the_model_healthy(lossy, tmp_path):
    ended = command("diagnose", lossy, *TARGET, "--json", "-o", tmp_path / "page.html")
    found = json.loads(ended.out)
    assert (ended.status, found["conclusion"], found["basis"]) == (1, "quantisation", "predicted")
    assert found["losses"][0]["tensor"] == "<i>c</i>"
    (advice,) = found["advice"]
    assert (advice["options"][WIDE_OUTPUTS], advice["compiled"]["kind"]) == ("<i>c</i>", "ok")
    assert advice["share_of_macs_at_16_bits"] == pytest.approx((64 + 32) / (64 + 64 + 32))
    page = (tmp_path / "page.html").read_text()
    assert "&lt;i&gt;c" in page
    assert "<i>" not in page

    options = [f"--option={name}={value}" for name, value in advice["options"].items()]
    again = command("diagnose", lossy, *TARGET, *options)
    assert (again.status, again.out.splitlines()[-1]) == (0, "Healthy: the outputs are within the limit.")
    assert "PREDICTIONS" in again.out


@pytest.mark.parametrize(
    ("reader", "listed"), [("Conv(b, u)", "b"), ("Add(b, x)", "b"), ("HardSwish(b)", "b,c")]
)
def test_a_list_takes_in_the_readers_that_go_wrong_between_two_widths(reader, listed):
    body = f"b = Conv(x, u) c = {reader} y = Conv(c, w)"
    model = parse(
        f"g (float[1,8,8,8] x) => (y) {{ {body} }}", opset=14, u=weights(8, 8, 1, 1), w=weights(4, 8, 1, 1)
    )
    job = Job(model, seeded_inputs(model, count=1), Options())
    subject, target = Subject(job, run_on_cpu(model, job.inputs)), find_target("11_02_04_00", "am68a")
    compiled = Compiled.of(Runner(EmbeddedBackend()), subject, target)
    mixed = MixedPrecision(compiled, job.options, load_catalog())
    assert mixed.options(mixed.made_safe(Lists(frozenset("b")))) == {WIDE_OUTPUTS: listed}


@pytest.mark.parametrize(
    ("sdk", "soc", "advised"),
    [
        ("11_02_04_00", "am68a", {"accuracy_level", "advanced_options:quantization_scale_type"}),
        ("11_02_04_00", "am68pa", {"accuracy_level", WIDE_WEIGHTS}),
        ("10_01_04_00", "am68a", set()),
    ],
)
def test_it_joins_the_options_that_the_target_has(sdk, soc, advised, tmp_path):
    """One filter needs a scale of its own, and one frame needs the whole range."""
    w, bias = weights(8, 8, 1, 1), floats(-1e3, *[0] * 7)
    w[0] *= 100
    body = "a = Conv(x, w, bias) b = Relu(a) y = Conv(b, v)"
    model = parse(f"g (float[1,8,8,8] x) => (y) {{ {body} }}", w=w, bias=bias, v=weights(4, 8, 1, 1))
    x = np.random.RandomState(0).uniform(-1, 1, (4, 8, 8, 8)).astype("f")
    x[1:] *= 0.3
    onnx.save(model, tmp_path / "m.onnx")
    np.savez(tmp_path / "x.npz", x=x)
    target = "--sdk", sdk, "--soc", soc
    found = json.loads(
        command("diagnose", tmp_path / "m.onnx", "--inputs", tmp_path / "x.npz", *target, "--json").out
    )
    assert {name for each in found["advice"][:1] for name in each["options"]} == advised
    assert all(each["compiled"]["kind"] == "ok" for each in found["advice"][:1])


def test_a_list_that_fails_to_run_is_followed_by_16_bits_throughout(lossy):
    class FailsOnLists(EmbeddedBackend):
        def run(self, job, target, keep):
            if WIDE_OUTPUTS in job.options.tidl:
                return Run(failure=Outcome(Kind.RUNTIME_ERROR, Stage.HOST))
            return super().run(job, target, keep)

    subject, target = model_subject(lossy, ModelOptions()), find_target("09_02_09_00", "am68a")
    tried, last = diagnose(subject, Runner(FailsOnLists()), target, load_catalog()).advice
    assert (tried.compiled.kind, last.options["tensor_bits"], last.compiled) == (Kind.RUNTIME_ERROR, 16, None)


def test_the_page_never_replaces_the_model(lossy):
    ended = command("diagnose", lossy, *TARGET, "-o", lossy)
    assert (ended.status, "never overwritten" in ended.err) == (2, True)


def test_a_defect_takes_two_compiles_and_comes_with_its_case_and_a_reduce_command(tmp_path, monkeypatch):
    double = Double(tmp_path / "double")
    register(double.misbehave(fault("wrong")))
    ended = command("diagnose", *decoder(tmp_path, group=2), "--json")
    found = json.loads(ended.out)
    (defect,) = found["defects"]
    assert (ended.status, found["compiles"], defect["nodes"], defect["bits"]) == (1, 2, ["up"], 32)
    assert "grouped_deconv" in defect["matches"]
    assert len(double.noted("compile")) == 3  # with the known-good model

    monkeypatch.chdir(tmp_path)
    reduced = command(*shlex.split(defect["reduce"])[1:], "--max-checks", 3)
    assert "Reduced 3 nodes to 1 node in 3 checks: ConvTranspose." in reduced.out


def test_a_network_that_the_cache_has_dropped_is_compiled_again(tmp_path, monkeypatch):
    monkeypatch.setattr("tidl_regress.harness.store.ARTIFACT_BYTES", 1)
    double = Double(tmp_path / "double")
    register(double.misbehave(fault("wrong")))
    first, again = (command("diagnose", *decoder(tmp_path, group=2), "--json") for _ in range(2))
    assert json.loads(first.out)["defects"][0]["nodes"] == ["up"]
    assert json.loads(again.out)["defects"] == json.loads(first.out)["defects"]
    assert len(double.noted("compile")) == 6


def test_a_defect_is_named_although_the_outputs_are_within_the_limit(tmp_path):
    register(Double(tmp_path / "double").misbehave(fault("wrong")))
    ended = command("diagnose", *decoder(tmp_path, group=2), "--limit", 1e6)
    assert ended.status == 1
    assert "A defect, in 1 layer. On these inputs the outputs are still within the limit." in ended.out


@pytest.mark.parametrize(
    ("peak", "inherited", "conclusion"),
    [(10, 0.1, "defect"), (1e4, 0.1, "quantisation"), (10, 0.4, "quantisation")],
)
def test_an_unknown_fault_is_only_noted_where_rounding_does_as_much(peak, inherited, conclusion, monkeypatch):
    class Observed(EmbeddedBackend):
        origin = Origin.TIDL

    def the_last_is_faulty(layers, bits):
        return [replace(layers[-1], own=Distance(0.6, 0.6, ""), inherited=inherited)]

    monkeypatch.setattr("tidl_regress.diagnose.diagnosis.faulty_layers", the_last_is_faulty)
    w = weights(8, 8, 1, 1)
    w[0, 0] = peak
    model = parse("g (float[1,8,8,8] x) => (y) { a = Conv(x, w) y = Tanh(a) }", w=w)
    job = Job(model, seeded_inputs(model), Options())
    subject = Subject(job, run_on_cpu(model, job.inputs), limit=1e-6)
    found = diagnose(subject, Runner(Observed()), find_target("09_02_09_00", "am68a"), load_catalog())
    assert found.conclusion == conclusion
    assert bool(found.defects) != any("y (Tanh) is far off" in note for note in found.notes)


@pytest.mark.parametrize(("gate", "is_advised"), [("Sigmoid", True), ("HardSigmoid", False)])
def test_no_advice_leads_into_a_defect_that_stops_the_run(gate, is_advised):
    model = parse(
        f"g (float[1,8,8,8] x) => (y) {{ a = Conv(x, w, far) b = Conv(a, one, back) y = {gate}(b) }}",
        w=weights(8, 8, 1, 1),
        one=np.eye(8, dtype="f4")[..., None, None],
        far=floats(*[60] * 8),
        back=floats(*[-60] * 8),
    )
    job = Job(model, seeded_inputs(model), Options())
    subject = Subject(job, run_on_cpu(model, job.inputs), limit=1e-4)
    given = Compiled.of(Runner(EmbeddedBackend()), subject, find_target("11_02_04_00", "am68a"))
    (advice,) = Adviser(given, load_catalog()).last_resort()
    assert ("advanced_options:quantization_scale_type" in advice.options) == is_advised


def test_advice_is_scanned_with_the_tensors_that_a_list_widens_on_its_way():
    model = parse(
        """g (float[1,8,8,8] x) => (y) {
            a = Conv(x, w) moved = Transpose<perm=[0,1,3,2]>(a) gate = HardSigmoid(x) y = Mul(moved, gate)
        }""",
        w=weights(8, 8, 1, 1),
    )
    job = Job(model, seeded_inputs(model), Options({WIDE_OUTPUTS: "a"}))
    subject = Subject(job, run_on_cpu(model, job.inputs))
    given = Compiled.of(Runner(EmbeddedBackend()), subject, find_target("11_02_04_00", "am68a"))
    widened = with_every_wide_tensor(given, job.options, view(model).graph)
    assert set(widened.listed(WIDE_OUTPUTS)) == {"a", "moved", "gate"}


def test_a_failed_compile_goes_to_triage(tmp_path):
    register(Double(tmp_path / "double").misbehave(fault("abort", stage="compile")))
    ended = command("diagnose", *decoder(tmp_path, group=1))
    assert ended.status == 1
    assert "detector_without_prototxt_overflow" in ended.out
