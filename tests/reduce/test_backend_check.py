import os
import subprocess
import sys

import onnx
import pytest

from tests.double import LAUNCHER, fault
from tests.reduce.support import as_toy, network, ops, saved
from tests.support import command, register
from tidl_regress.backends.arm import stock_runtime
from tidl_regress.backends.base import Backend, Run, Tools
from tidl_regress.backends.embedded import EmbeddedBackend
from tidl_regress.backends.embedded.fixed_point import fixed_point_outputs
from tidl_regress.backends.sandbox import error_at
from tidl_regress.errors import UserError
from tidl_regress.graphs import floats, parse, weights
from tidl_regress.harness.runner import Runner
from tidl_regress.harness.subject import Subject
from tidl_regress.job import Job
from tidl_regress.options import Config, Options
from tidl_regress.outcome import Origin, Placement, Stage
from tidl_regress.reduce import reduce_model
from tidl_regress.reduce.backend_check import NOISE, BackendCheck
from tidl_regress.reduce.disguise import Disguise, Values
from tidl_regress.targets import find_target

TARGET = find_target("09_02_09_00", "am68a")


class Scripted(Backend):
    """Healthy fixed-point arithmetic, which a function may then spoil."""

    origin = Origin.TIDL

    def __init__(self, spoil):
        self.spoil = spoil

    def tools(self, target):
        return Tools("scripted", "1.14.0")

    def run(self, job, target, keep):
        nodes = tuple(node.name for node in job.model.graph.node)
        outputs = fixed_point_outputs(job.model, job.inputs, Config(target, job.options), nodes)
        return self.spoil(job, outputs) or Run(outputs, placement=Placement((nodes,)))


def reduced_on(spoil, options=None, limit=None, **settings):
    toy = as_toy(network())
    subject = Subject(Job(toy.model, toy.inputs, Options(options or {})), toy.reference, limit=limit)
    return reduce_model(toy, BackendCheck(Runner(Scripted(spoil)), TARGET, subject), **settings)


def nodes_of(job, op):
    return [node for node in job.model.graph.node if node.op_type == op]


def test_it_follows_the_telling_line_whatever_its_names_and_numbers():
    def spoil(job, outputs):
        for op, complaint in (("Gemm", "too many rows"), ("Pad", "bad mode")):
            for node in nodes_of(job, op):
                size = job.model.ByteSize()
                ending = f"Import Failed for {node.name}, {'which is a long story, ' * 13}at 0x{size:x}"
                log = f"{size}s: ERROR: {node.output[0]}_netFormat has {complaint} ({size})\n{ending}"
                return Run(failure=error_at(Stage.COMPILE, ending), log=log)
        return None

    steps = []
    result = reduced_on(spoil, watch=steps.append)
    assert (ops(result.toy.model), result.disguise) == (["Gemm"], Disguise())
    assert any(step.answer and not step.same for step in steps)


def test_lists_of_names_in_the_options_follow_the_nodes():
    def spoil(job, outputs):
        if {node.name for node in nodes_of(job, "Relu")} & {*job.options.listed("deny_list:layer_name")}:
            return Run(failure=error_at(Stage.COMPILE, "denied"))
        return None

    result = reduced_on(spoil, {"deny_list:layer_name": "stem_pad, block_relu"})
    assert (ops(result.toy.model), result.disguise) == (["Relu"], Disguise())


def test_noise_above_the_limit_does_not_stand_in_for_a_wrong_output():
    def spoil(job, outputs):
        for node in nodes_of(job, "Gemm"):
            for frame in outputs:
                frame[node.output[0]] *= -1

    steps = []
    result = reduced_on(spoil, limit=1e-6, watch=steps.append)
    assert ops(result.toy.model) == ["Gemm"]
    assert NOISE in {step.answer.what for step in steps if step.answer}


def test_noise_alone_is_not_reduced(tmp_path):
    with pytest.raises(UserError, match="no defect to keep"):
        reduced_on(lambda job, outputs: None, limit=1e-9)
    target = ["--sdk", "11_00_06_00", "--soc", "am68a", "--limit", 1e-9]
    assert "no defect to keep" in command("reduce", saved(tmp_path), "-o", tmp_path / "toy.onnx", *target).err


def test_a_predicted_fallback_keeps_its_reason_and_is_called_a_prediction(tmp_path):
    model = parse(
        "g (float[1,4,6,6,6] x) => (y) { t = Conv<kernel_shape=[3,3,3]>(x, w) y = Det(t) }",
        w=weights(4, 4, 3, 3, 3),
    )
    out, target = tmp_path / "toy.onnx", ["--sdk", "11_00_06_00", "--soc", "am68a"]
    ended = command("reduce", saved(tmp_path, model), "-o", out, *target, "--bundle", tmp_path / "post")
    assert ops(onnx.load(out)) == ["Conv"]
    toys = [as_toy(each) for each in (model, onnx.load(out), parse("g (float[2,2] x) => (y) { y = Det(x) }"))]
    subject = Subject(Job(model, toys[0].inputs, Options()), toys[0].reference)
    check = BackendCheck(Runner(EmbeddedBackend()), find_target("11_00_06_00", "am68a"), subject)
    whole, conv, det = map(check, toys)
    assert whole == conv != det
    assert det.what == conv.what
    assert "Predicted: fallback" in ended.out
    assert "PREDICTIONS: none of TI's tools ran" in (tmp_path / "post" / "post.md").read_text()


def test_a_real_defect_of_the_runtime_is_reduced_named_and_repeated(tmp_path, home):
    out, bundle = tmp_path / "toy.onnx", tmp_path / "post"
    target = ["--sdk", "11_02_13_00", "--soc", "am68a", "--backend", "arm", "--optimiser"]
    ended = command("reduce", saved(tmp_path), "-o", out, *target, "--bundle", bundle)
    assert ended.status == 0
    assert ops(onnx.load(out)) == ["Pad", "MaxPool"]
    assert "Observed: wrong-output" in ended.out
    assert "ort_pad_maxpool_wrong" in ended.out
    assert "ort_pad_maxpool_wrong" in (bundle / "post.md").read_text()
    assert not (home / "cache" / "runs").exists()
    repeat = [stock_runtime("1.23.0"), "-I", bundle / "repeat.py"]
    assert subprocess.run(repeat, capture_output=True).stdout.endswith(b"Repeated: wrong-output at host\n")
    assert subprocess.run([*repeat, bundle / "twin.onnx"], capture_output=True).returncode == 0


def test_a_crash_of_the_tools_is_told_from_another_and_the_script_repeats_it(tmp_path, double):
    register(double.misbehave(fault("abort", group=1), fault("segfault", "MaxPool", "host")))
    out, bundle = tmp_path / "toy.onnx", tmp_path / "post"
    ended = command("reduce", saved(tmp_path), "-o", out, "--sdk", double.release, "--bundle", bundle)
    assert ended.status == 0, ended.err
    assert ops(onnx.load(out)) == ["ConvTranspose"]
    assert "not the same: crash at host" in ended.err
    assert "buffer overflow detected" in (bundle / "post.md").read_text()

    (tmp_path / "sitecustomize.py").write_text("import providers\nproviders.install()\n")
    paths = {"PYTHONPATH": f"{tmp_path}:{LAUNCHER.parent}", "TIDL_TOOLS_PATH": str(double.tools)}
    repeat = [sys.executable, "-S", bundle / "repeat.py"]
    paths["PYTHONPATH"] += ":" + os.pathsep.join(sys.path)
    said = subprocess.run(repeat, capture_output=True, env={**os.environ, **paths, "LD_LIBRARY_PATH": ""})
    assert said.stdout.endswith(b"Repeated: crash at compile\n")


@pytest.mark.parametrize(
    ("gain", "values"), [(lambda d: d, Values.RANDOM), (lambda d: 1 + (d / 6) ** 12, Values.SIMILAR)]
)
def test_a_private_toy_keeps_a_plain_number_only_if_the_error_is_faint_without_it(gain, values):
    def spoil(job, outputs):
        (y,), (divisor,) = outputs[0], map(onnx.numpy_helper.to_array, job.model.graph.initializer)
        placement = Placement((tuple(node.name for node in job.model.graph.node),))
        return Run([{y: frame[y] * gain(divisor)} for frame in outputs], placement=placement)

    toy = as_toy(parse("g (float[1,4,8,8] x) => (y) { y = Div(x, d) }", d=floats(6)))
    subject = Subject(Job(toy.model, toy.inputs, Options({"tensor_bits": 32})), toy.reference)
    runner = Runner(Scripted(lambda job, outputs: nodes_of(job, "Div") and spoil(job, outputs)))
    result = reduce_model(toy, BackendCheck(runner, TARGET, subject))
    assert result.disguise == Disguise(values=values)
    assert result.answer.outcome.error > 1


def test_it_starts_from_faulty_nodes_whose_error_the_whole_model_hides():
    def spoil(job, outputs):
        for node in nodes_of(job, "Neg"):
            for frame in outputs:
                frame.update({name: -frame[name] for name in node.output if name in frame})

    body = "a = Neg(x) y = Abs(a) b = Tanh(x) z = Sin(b)"
    toy = as_toy(parse(f"g (float[1,4,8,8] x) => (y, z) {{ {body} }}"))
    subject = Subject(Job(toy.model, toy.inputs, Options({"tensor_bits": 32})), toy.reference)

    def reduced(start):
        return reduce_model(toy, BackendCheck(Runner(Scripted(spoil)), TARGET, subject), start=start)

    assert ops(reduced(["a"]).toy.model) == ["Neg"]
    with pytest.raises(UserError, match="The model passes on"):
        reduced(["z"])


def test_no_cut_has_more_inputs_or_outputs_than_tidl_takes():
    layers = " ".join(f"a{n} = LeakyRelu<alpha=0.{n + 11}>(t{n}) t{n + 1} = Neg(a{n})" for n in range(80))
    toy, ends = as_toy(parse(f"g (float[1,4] t0) => (t80) {{ {layers} }}")), []

    def check(candidate):
        graph = candidate.model.graph
        ends.append(max(len(graph.input), len(graph.output)))
        return any(node.output[0] == "a70" for node in graph.node)

    assert ops(reduce_model(toy, check).toy.model) == ["LeakyRelu"]
    assert max(ends) < 32
