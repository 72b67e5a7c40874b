"""Numbers and text that a model holds outside its tensors."""

import numpy as np
import onnx
import pytest

from tests.reduce.support import as_toy, saved, spelt
from tests.support import command
from tidl_regress.graphs.load import load_model
from tidl_regress.graphs.wiring import all_graphs
from tidl_regress.reduce.disguise import Disguise, Values
from tidl_regress.reduce.sketch import Sketch

pytestmark = pytest.mark.usefixtures("no_packaged_cases")

FLOATS, INTS = [0.7311, 0.7322, -0.7333], [77001, 77002, 77003]
SECRETS = [
    b"acme",
    *(np.float32(number).tobytes() for number in FLOATS),
    *(np.int64(number).tobytes() for number in INTS),
    *(onnx.AttributeProto(i=number).SerializeToString()[1:] for number in INTS),
]
LABELS = """ai.onnx.ml.LabelEncoder<
    keys_int64s=[77001, 77002], values_strings=["acme cat", "acme dog"], default_string="acme other">"""
NODES = {
    "Clip": (9, "y = Clip<min=-0.7333, max=0.7311>(x)"),
    "Pad": (9, "y = Pad<pads=[0,1,0,1], value=0.7311>(x)"),
    "factors": (13, "a = LeakyRelu<alpha=0.7311>(x) y = Gemm<alpha=0.7322, transB=1>(a, x)"),
    "seed": (13, "y = Dropout<seed=77001>(x)"),
    "TfIdf": (
        9,
        """y = TfIdfVectorizer<mode="TFIDF", min_gram_length=1, max_gram_length=1, max_skip_count=0,
            ngram_counts=[0], ngram_indexes=[1,0],
            pool_int64s=[77001, 77002], weights=[0.7311, 0.7322]>(i)""",
    ),
    "labels": (13, f"y = {LABELS}(i)"),
    "label numbers": (
        13,
        "y = ai.onnx.ml.LabelEncoder<keys_floats=[0.7311], values_int64s=[77001], default_int64=77003>(x)",
    ),
    "classifier": (
        13,
        """y, z = ai.onnx.ml.LinearClassifier<classlabels_ints=[77001, 77002], post_transform="SOFTMAX",
            coefficients=[0.7311, 0.7322, 1.0, -0.7333], intercepts=[0.7311, 0.0]>(x)""",
    ),
    "tree": (
        13,
        """y = ai.onnx.ml.TreeEnsembleRegressor<n_targets=1, nodes_treeids=[0,0,0], nodes_nodeids=[0,1,2],
            nodes_featureids=[1,0,0], nodes_modes=["BRANCH_LEQ","LEAF","LEAF"], nodes_values=[0.7311,0.0,0.0],
            nodes_truenodeids=[1,0,0], nodes_falsenodeids=[2,0,0], target_treeids=[0,0], target_nodeids=[1,2],
            target_ids=[0,0], target_weights=[0.7322, -0.7333]>(x)""",
    ),
    "pattern": (20, f'a = {LABELS}(i) y = RegexFullMatch<pattern="acme.*">(a)'),
    "another domain": (13, "y = com.microsoft.QuickGelu<alpha=0.7311>(x)"),
    "beyond the schema": (13, 'y = Relu<__note="acme", __count=77001>(x)'),
    "body": (
        9,
        """y = If(flag) <then_branch = t () => (float[1,2] a) { a = Clip<max=0.7311>(x) },
            else_branch = e () => (float[1,2] b) { b = Elu<alpha=0.7322>(x) }>""",
    ),
    "function": (13, "y = acme.acme_block<gain=0.7311>(x)"),
}
FUNCTION = """<domain: "acme", opset_import: ["": 13], doc_string: "acme">
    acme_block <gain> (acme_in) => (acme_out) { acme_out = LeakyRelu<alpha: float = @gain>(acme_in) }"""


def model_of(opset, nodes):
    imports = f'"": {opset}, "ai.onnx.ml": 2, "com.microsoft": 1, "acme": 1'
    return onnx.parser.parse_model(
        f"""<ir_version: 10, opset_import: [{imports}]>
        g (float[1,2] x, int64[1,2] i, bool flag) => (y) {{ {nodes} }}"""
        + FUNCTION * ("acme_block" in nodes)
    )


def leaked(content):
    return [secret for secret in SECRETS if secret in content]


@pytest.mark.parametrize("name", NODES)
def test_no_attribute_keeps_what_is_private(tmp_path, name):
    model = load_model(saved(tmp_path, model_of(*NODES[name])))
    for node in (node for graph in all_graphs(model.graph) for node in graph.node):
        for entry in node.attribute:
            entry.doc_string = "acme"
    sketch = Sketch.of(model, as_toy(model).inputs)
    assert set(leaked(model_of(*NODES[name]).SerializeToString())) - {b"acme"} or name == "pattern"
    for values in (Values.RANDOM, Values.SIMILAR):
        assert not leaked(Disguise(values=values).toy(sketch).model.SerializeToString())


def test_choices_and_customary_numbers_stay():
    nodes = """a = HardSigmoid<alpha=0.16666667>(x) b = Clip<min=0.0, max=6.0>(a)
        y = Pad<mode="edge", pads=[0,1,0,1]>(b)"""
    model = model_of(9, nodes)
    toy = Disguise().toy(Sketch.of(model, as_toy(model).inputs))
    assert [*map(spelt, toy.model.graph.node)] == [*map(spelt, model.graph.node)]


TEXT_INSIDE = (
    f'a = {LABELS}(i) y = ai.onnx.ml.LabelEncoder<keys_strings=["acme cat"], values_floats=[0.7311]>(a)'
)


@pytest.mark.parametrize("kept", ["values_strings", "keys_strings"])
def test_a_toy_that_gives_or_takes_text_has_a_bundle(tmp_path, kept):
    path, bundle = saved(tmp_path, model_of(13, TEXT_INSIDE), "net.onnx"), tmp_path / "post"
    check = f"echo acme dog; ! grep -q {kept} {{}}"
    assert (
        command("reduce", path, "-o", tmp_path / "toy.onnx", "--check", check, "--bundle", bundle).status == 0
    )
    assert not any(leaked(file.read_bytes()) for file in bundle.iterdir())
    kinds = {data.dtype.kind for file in bundle.glob("toy.*.npz") for data in np.load(file).values()}
    assert "U" in kinds


def test_a_backend_is_given_no_text(tmp_path):
    model = model_of(13, TEXT_INSIDE)
    model.ir_version = 8
    target = ["--sdk", "11_00_07_00", "--soc", "am68a", "--bundle", tmp_path / "post"]
    ended = command("reduce", saved(tmp_path, model), "-o", tmp_path / "toy.onnx", *target)
    assert (ended.status, len(onnx.load(tmp_path / "toy.onnx").graph.node)) == (0, 2)
