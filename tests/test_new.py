"""`tidl-regress new`, and the whole way from a failing model to a case that pytest runs."""

import re
import subprocess
import sys

import numpy as np
import onnx
import pytest

import tidl_regress
from tests.support import ROOT, command, edit, run_cases
from tidl_regress.catalog import Case
from tidl_regress.graphs import floats, ints, parse, weights
from tidl_regress.graphs.cpu import run_on_cpu, seeded_inputs
from tidl_regress.graphs.names import rename
from tidl_regress.toys.pooling import pad_then_maxpool

FACTS = {"kind": "defect", "symptom": "wrong-output", "toy": "sourced", "source": "Our own test"}


def conv(group=4, w=None):
    text = f"g (float[1,4,8,8] x) => (y) {{ y = Conv<group={group}, pads=[1,1,1,1], strides=[1,1]>(x, w) }}"
    return parse(text, w=weights(4, 4 // group, 3, 3, seed=7) if w is None else w)


def awkward():
    """Omitted inputs and outputs, Constant nodes, infinity, and lines too long for one line."""
    return parse(
        """g (float[1,2,4,4] a, float[1,2,4,4] b) => (joined, indices) {
            low = Constant<value = float {-0.25}>()
            clipped = Clip(a, low, high)
            big = Resize<mode="nearest", coordinate_transformation_mode="asymmetric", nearest_mode="floor",
                cubic_coeff_a=-0.75, exclude_outside=0, extrapolation_value=1e-7>(clipped, "", scales)
            small, indices = MaxPool<kernel_shape=[2,2], strides=[2,2]>(big)
            scaled = Mul(small, factors)
            turned = MatMul(b, matrix)
            joined = Concat<axis=-1>(scaled, turned)
        }""",
        opset=13,
        high=np.array(np.inf, np.float32),
        scales=floats(1, 1, 2, 2),
        factors=(np.arange(1, 9, dtype=np.float32) / -70000).reshape(2, 1, 4),
        matrix=weights(5, 4, seed=3).T,
    )


@pytest.fixture
def new(tmp_path):
    def run(name, toy, twin=None, *arguments):
        for flag, model in {"--from": toy, "--twin": twin}.items():
            if model:
                onnx.save(model, tmp_path / f"{flag[2:]}.onnx")
                arguments += (flag, tmp_path / f"{flag[2:]}.onnx")
        return command("new", name, "--cases", tmp_path / "cases", *arguments), tmp_path / "cases" / name

    return run


def fill_in(folder, **facts):
    page = folder / "case.md"
    page.write_text(re.sub(r"(?m)^## .*", r"\g<0>\nWhat we know.", page.read_text()))
    for key, value in (FACTS | facts).items():
        if value:
            edit(page, f'{key} = ""', f'{key} = "{value}"')


def check(folder):
    return command("check", folder.name, "--cases", folder.parent)


def outputs(model):
    return [data.tolist() for data in run_on_cpu(model, seeded_inputs(model))[0].values()]


@pytest.mark.parametrize(
    ("toy", "twin", "healthy"),
    [
        (conv(), conv(group=1), {"group": 1, "w_shape": (4, 4, 3, 3)}),
        (pad_then_maxpool(), pad_then_maxpool(mode="edge"), {"mode": "edge"}),
        (pad_then_maxpool(), pad_then_maxpool(pad=0), {"pads": (0,) * 8}),
        (pad_then_maxpool(), conv(), {"healthy": True}),
        (conv(), None, {"healthy": True}),
    ],
    ids=["attribute", "word", "constant", "other nodes", "no twin"],
)
def test_a_filled_in_case_is_sound_and_builds_the_same_models(new, toy, twin, healthy):
    ended, folder = new("mine", toy, twin)
    fill_in(folder)
    assert (ended.status, check(folder).out) == (0, "1 of 1 cases are sound.\n")
    code = Case.read(folder).code
    assert healthy == code.TWIN
    assert outputs(code.toy()) == outputs(toy)
    assert [node.attribute for node in code.toy().graph.node] == [node.attribute for node in toy.graph.node]
    assert not twin or outputs(code.toy(**code.TWIN)) == outputs(twin)
    assert ("The twin" in ended.out, "weights" in ended.out) == (not twin, False)


def test_the_code_passes_ruff(new, tmp_path):
    long_named = conv()
    rename(long_named, lambda name: name * 70)
    toys = [(awkward(), None), (conv(), conv(group=1)), (long_named, conv()), (None, None)]
    folders = [new(f"case{index}", *pair)[1] for index, pair in enumerate(toys)]
    fill_in(folders[0])
    assert outputs(Case.read(folders[0]).code.toy()) == outputs(awkward())
    for job in ["check"], ["format", "--check"]:
        ruff = [sys.executable, "-m", "ruff", *job, "--no-cache", "--config", "pyproject.toml"]
        ended = subprocess.run(
            [*ruff, *(f / "model.py" for f in folders)], cwd=ROOT, capture_output=True, text=True
        )
        assert ended.returncode == 0, ended.stdout + ended.stderr


def test_no_name_of_the_model_reaches_the_code_but_long_ones_stay_long(new):
    toy, names = conv(), {"x": '"""+secret()#', "w": "import\n{secret}", "y": "/secret/层" * 9, "g": "secret"}
    rename(toy, names.__getitem__)
    toy.doc_string = toy.graph.node[0].doc_string = "secret"
    ended, folder = new("mine", toy, None, "--bits", 16, "--option", f"deny_list:layer_name={names['y']}")
    assert "secret" not in ended.out + "".join(path.read_text() for path in folder.iterdir())
    fill_in(folder)
    case = Case.read(folder)
    (node,) = case.code.toy().graph.node
    assert (len(node.name), case.header.bits, case.header.options) == (
        81,
        16,
        {"deny_list:layer_name": node.name},
    )


def test_real_weights_are_replaced_in_kind_and_it_says_so(new):
    rng = np.random.RandomState(99)
    real = {name: rng.normal(0, 0.02, 16).astype(np.float32) for name in "sbm"}
    real["v"] = rng.uniform(0.2, 0.9, 16).astype(np.float32)
    ended, folder = new(
        "mine", parse("g (float[1,16,4,4] x) => (y) { y = BatchNormalization(x, s, b, m, v) }", **real)
    )
    fill_in(folder)
    case, words = Case.read(folder), "seeded values replace its own in scale, b, mean, var"
    assert words in ended.out
    assert words in " ".join(case.header.inferred)
    built = [onnx.numpy_helper.to_array(tensor) for tensor in case.code.toy().graph.initializer]
    assert not np.isin(built, [*real.values()]).any()
    assert 0.01 < built[0].std() < 0.04
    assert built[3].min() > 0.1


@pytest.mark.parametrize("left_out", [*FACTS, "sections", "model.py"])
def test_a_case_with_a_blank_is_not_sound_and_is_no_evidence(new, left_out):
    _, folder = new("mine", None if left_out == "model.py" else conv())
    if left_out != "sections":
        fill_in(folder, **{left_out: None})
    ended = check(folder)
    assert ended.status != 0
    assert left_out in ended.out + ended.err


def test_it_never_overwrites_or_shadows(new):
    _, folder = new("mine", conv())
    (folder / "model.py").write_text("# my work")
    for name in "mine", "grouped_deconv":
        ended, _ = new(name, conv())
        assert (ended.status, "is there already" in ended.err) == (2, True)
    assert (folder / "model.py").read_text() == "# my work"
    assert command("new", "inner", "--cases", folder).status == 2


def test_it_writes_only_where_it_is_told(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(tidl_regress, "__file__", str(tmp_path / "installed" / "__init__.py"))
    assert "--cases DIR" in command("new", "mine").err
    assert "installed package" in command("new", "mine", "--cases", "installed/packaged_cases").err
    assert not any(tmp_path.iterdir())


def with_word(word):
    toy = pad_then_maxpool()
    toy.graph.node[0].attribute[0].s = word
    return toy


def branching():
    branch = "b () => (float[2] r) { r = Relu(x) }"
    return parse(f"g (float[2] x, bool c) => (y) {{ y = If<then_branch={branch}, else_branch={branch}>(c) }}")


@pytest.mark.parametrize(
    ("name", "toy", "twin", "message"),
    [
        ("../up", conv(), None, "lower-case letters"),
        ("mine", None, conv(), "go with --from"),
        ("mine", conv(), conv(), "cannot be its twin"),
        ("mine", with_word(b'"{print(1)}"""'), None, "plain word"),
        ("mine", with_word(b"sideways"), None, "does not run"),
        ("mine", branching(), None, "by hand"),
        ("mine", parse("g (float[N,3] x) => (y) { y = Relu(x) }"), None, "--shape x=?,3"),
        ("mine", parse("g (int64[1] x) => (y) { y = Add(x, w) }", w=ints(*[1] * 140_000)), None, "reduce"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_input_ends_in_one_line_and_writes_nothing(new, tmp_path, name, toy, twin, message):
    ended, _ = new(name, toy, twin)
    assert (ended.status, message in ended.err, ended.err.count("\n")) == (2, True, 1)
    assert not (tmp_path / "cases").exists()


def test_from_a_private_model_through_reduce_and_new_to_pytest(tmp_path):
    private = parse(
        """product (float[1,3,8,8] camera) => (scores) {
            stem = Conv<pads=[1,1,1,1]>(camera, learnt)
            border = Pad(stem, margins)
            pooled = MaxPool<kernel_shape=[2,2], strides=[2,2]>(border)
            scores = Tanh(pooled)
        }""",
        learnt=np.random.RandomState(5).normal(0, 0.2, (4, 3, 3, 3)).astype(np.float32),
        margins=ints(0, 0, 1, 1, 0, 0, 1, 1),
    )
    onnx.save(private, tmp_path / "private.onnx")
    toy, twin, folder = tmp_path / "toy.onnx", tmp_path / "toy.twin.onnx", tmp_path / "cases" / "our_pooling"
    where = "--soc", "am68a", "--backend", "arm"

    reduced = command(
        "reduce", tmp_path / "private.onnx", "-o", toy, "--sdk", "11_02_13_00", *where, "--optimiser"
    )
    assert reduced.status == 0, reduced.err
    started = command(
        "new", folder.name, "--from", toy, "--twin", twin, "--optimiser", "--cases", folder.parent
    )
    assert started.status == 0, started.err
    fill_in(folder)
    edit(folder / "case.md", 'component = "tidl"', 'component = "onnxruntime"')
    edit(folder / "case.md", "releases = []", 'releases = ["11_02_13_00"]')
    assert check(folder).status == 0
    assert not re.search("product|camera|scores|stem|learnt|Conv|Tanh", (folder / "model.py").read_text())

    ended, report = run_cases(
        tmp_path, "--sdk", "11_01_06_00,11_02_13_00", *where, "--cases", folder, folder.name
    )
    seen = [(r["verdict"], r["outcome"]["kind"], r["twin"]["outcome"]["kind"]) for r in report["results"]]
    assert seen == [("PASS", "ok", "ok"), ("KNOWN", "wrong-output", "ok")]
    assert (ended.status, {r["basis"] for r in report["results"]}) == (0, {"observed"})
