import numpy as np
import onnx
import pytest

from tests.embedded.support import (
    V8,
    V9_0,
    V9_1,
    V9_2,
    V10_0,
    V10_1,
    V11_0,
    V11_2,
    V11_2_12,
    V11_TESTED,
    config,
    predicted,
    toy,
)
from tidl_regress.errors import UserError
from tidl_regress.graphs import floats, ints, parse, weights
from tidl_regress.graphs.view import view
from tidl_regress.offload import COMMON_RULES, OPERATORS, predict, rules_for, stays_on_arm
from tidl_regress.offload.rules import RULES
from tidl_regress.options import Config
from tidl_regress.outcome import Flow
from tidl_regress.targets import RELEASES, SOCS, Target, find_target, new_release
from tidl_regress.toys.convolution import spelt_out_deform_conv

ERAS = (V8, V9_0, V9_1, V9_2, V10_0, V10_1, V11_TESTED, V11_0, V11_2, V11_2_12)
CONSTANTS = {
    **{f"w{side}": weights(8, 8, side, side) for side in (2, 3, 4)},
    "grouped": weights(8, 4, 2, 2),
    "depthwise5": weights(8, 1, 5, 5),
    "per_channel": weights(8, 1, 1),
    "per_column": weights(16),
    "one": np.array(1, np.float32),
    "zero": np.array(0, np.float32),
    "roi": floats(),
    "triple": floats(1, 1, 3, 3),
    "around": ints(0, 0, 1, 1, 0, 0, 1, 1),
}

# The node, where it runs in each of the eras (C for the C7x), and its message in the last that refuses it.
HISTORIES = [
    ("Conv(x, w3)", "CCCCCCCCCC", None),
    ("Conv(x, w4)", "....CCCC..", "Kernel size (4x4) with stride (1x1) is not supported"),
    ("Conv<strides=[4,4]>(x, w4)", "CCCCCCCCCC", None),
    ("Conv<strides=[4,4]>(x, w3)", "..........", "Stride 4 is only supported with Kernel size 11x11"),
    ("Conv<strides=[1,2]>(x, w3)", "..........", "Stride must be the same"),
    ("Conv<group=8, strides=[2,2]>(x, depthwise5)", "....CCCCCC", "Depthwise convolution layer is either"),
    ("ConvTranspose<group=2, kernel_shape=[2,2], strides=[2,2]>(x, grouped)", "CCCCCCC.CC", "one group"),
    ("ConvTranspose<strides=[2,2]>(x, w2)", "CCCCCCCC..", "kernel_shape"),
    ("MaxPool<kernel_shape=[3,3]>(x)", "........CC", "Kernel size (3x3) with stride (1x1)"),
    ("MaxPool<kernel_shape=[2,1], strides=[2,1]>(x)", "...CCCCCCC", "kernel size 2x1 with stride 2x1"),
    ("AveragePool<kernel_shape=[2,1], strides=[2,1]>(x)", "...CCCCC..", "Kernel size (2x1)"),
    ("AveragePool<kernel_shape=[16,16]>(x)", "CCCCCCCCCC", None),
    ("Sub(x, x)", "...C....CC", "Both inputs as variable are not supported in Sub"),
    ("Sub(x, per_channel)", "...CCCCCCC", "Layer type not supported by TIDL"),
    ("Sub(x, per_column)", "...C....CC", "must be a number or 1D vector"),
    ("Softmax<axis=2>(x)", "CC.C..CCCC", "Only softmax along width axis is supported"),
    ("ReduceMean<axes=[2,3]>(x)", "...C......", "reduction in multiple axis"),
    ("ReduceMax<axes=[2]>(x)", "...C......", "Only keepdims = 1 is supported"),
    ("ReduceMax<axes=[2], keepdims=1>(x)", "...CCCCCCC", "Layer type not supported by TIDL"),
    ("Resize(x, roi, triple)", "CCCCCC....", "Non-power of 2 scales in layer y is not supported"),
    ("Pad(x, around, one)", "CCCCCCCC..", "constant_value = 0"),
    ('Pad<mode="edge">(x, around)', "..........", "constant_value = 0"),
    ('Pad<mode="edge">(x, around, zero)', "........C.", "constant_value = 0"),
    ("ArgMax<axis=2>(x)", "..........", "Only axis = -3 is supported"),
    ("PRelu(x, per_column)", "CCCCCCCC..", "PRelu slope should be same"),
    ("Clip(x, one)", "..........", "Only min <= 0 and max > 0 is supported"),
    ("Transpose<perm=[0,2,3,1]>(x)", ".CCCCCCCCC", "Layer type not supported by TIDL"),
    ("Identity(x)", "...C......", "Not supported as an individual operator"),
    ("Cos(x)", ".......CCC", "Layer type not supported by TIDL"),
    ("Round(x)", ".........C", "Layer type not supported by TIDL"),
]


@pytest.mark.parametrize(("node", "history", "message"), HISTORIES, ids=[row[0] for row in HISTORIES])
def test_a_node_through_the_releases(node, history, message):
    model = view(toy(f"y = {node}", **CONSTANTS))
    reasons = [predict(model, config(release)).reasons.get("y") for release in ERAS]
    assert "".join("." if reason else "C" for reason in reasons) == history
    assert message is None or message in [*filter(None, reasons)][-1]


def test_every_rule_names_real_operators_releases_and_socs():
    never_offloaded = {"Identity", "Dropout"}
    for rule in RULES:
        assert set(rule.operators.split()) <= OPERATORS.keys() | never_offloaded, rule
        assert set(rule.socs) <= SOCS.keys(), rule
        soc, bits = SOCS[(*rule.socs, "am68a")[0]], (*rule.bits, 8)[0]
        assert any(rule.holds_for(Target(release, soc), bits) for release in RELEASES.values()), rule


def test_a_conv_with_as_many_groups_as_inputs_in_each_is_taken_for_depthwise():
    def reasons(outputs):
        body = "y = Conv<group=4, strides=[2,2]>(x, w)"
        return predicted(toy(body, (1, 16, 8, 8), w=weights(outputs, 4, 1, 1))).reasons

    assert reasons(4)["y"].startswith("Depthwise convolution layer with Kernel 1x1 and Stride 2x2")
    assert reasons(8) == {}


def test_rules_describe_their_scope():
    scopes = {rule.scope for rule in (*rules_for("ConvTranspose"), *COMMON_RULES)}
    assert {"every release; every SoC", "from 9.0; am62a, am67a; 16 bits"} <= scopes
    assert "before 11.0, and from 11.2; every SoC" in scopes
    assert "from 11_00_06_00 to before 11.2; every SoC" in scopes


def test_only_leading_ones_do_not_count_as_dimensions():
    def reasons(*shape):
        return predicted(toy("y = MatMul(x, w)", shape, w=weights(4, 4))).reasons

    assert not reasons(1, 2, 3, 4, 4)
    assert reasons(2, 1, 1, 4, 4) == {
        "y": "Maximum number of input dimension supported is 4, found 5 input dimensions"
    }


def test_a_limit_of_the_narrow_accelerator_spares_the_other_socs():
    model = toy("y = Conv<strides=[3,3]>(x, w3)", **CONSTANTS)
    assert [soc for soc in RELEASES[V11_2].served if predicted(model, soc=soc).reasons] == ["am62a", "am67a"]


def test_older_firmware_takes_an_operator_away():
    model, option = toy("y = Cos(x)"), "advanced_options:c7x_firmware_version"
    assert "c7x_firmware_version" in predicted(model, options={option: "10_01_04_00"}).reasons["y"]
    assert not predicted(model, options={option: "10_01_06_00"}).reasons


def test_a_dynamic_batch_or_a_missing_shape_goes_to_arm():
    body = "a = Relu(x) y = Relu(a)"
    dynamic, bare = toy(body, ("N", 8, 4, 4)), toy(body)
    bare.graph.ClearField("value_info")
    for model in dynamic, bare:
        assert set(predicted(model).reasons.values()) == {
            "op type Relu, Unknown input dimension, not supported by TIDL"
        }
        assert not predicted(model, V9_2).reasons


def test_constant_nodes_and_dequantised_weights_are_constants():
    lifted = toy("w = Constant<value=float[1,1,1,1] {2}>() y = Conv(x, w)", (1, 1, 4, 4))
    assert predicted(lifted).placement.subgraphs == (("y",),)
    quantised = toy(
        "w = DequantizeLinear(q, one) y = Conv(x, w)", q=np.ones((8, 8, 1, 1), np.int8), **CONSTANTS
    )
    assert list(predicted(quantised).errors) == ["w"]
    prediction = predicted(quantised, options={"advanced_options:prequantized_model": 1})
    assert (prediction.placement.offloaded, prediction.errors) == ({"w", "y"}, {})


@pytest.mark.parametrize(
    ("node", "reason"),
    [
        ("Identity(per_channel)", None),
        ("Clip(per_channel, one)", None),
        ("Cast<to=1>(per_channel)", None),
        ("ReduceMean<axes=[1,2]>(per_channel)", "TIDL does not support reduction in multiple axis"),
        ("Acosh(per_channel)", "Layer type not supported by TIDL"),
    ],
)
def test_a_node_of_constants_alone_meets_only_the_parser(node, reason):
    prediction = predicted(toy(f"a = {node} y = Add(x, a)", **CONSTANTS))
    assert prediction.reasons.get("a") == reason
    assert any("on constants alone" in doubt for doubt in prediction.assumed) == (reason is None)


@pytest.mark.parametrize(
    "node",
    [
        "LayerNormalization<axis=-1>(x, shared, s)",
        "LayerNormalization<axis=-1>(x, s, shared)",
        "InstanceNormalization(x, shared, s)",
        "BatchNormalization(x, s, s, s, shared)",
        "Conv(x, w3, shared)",
    ],
)
def test_a_parameter_that_the_exporter_shares_through_an_identity_is_no_constant(node):
    def on_arm(body):
        return predicted(toy(body, (1, 8, 8, 8), opset=17, s=weights(8), **CONSTANTS)).placement.arm

    assert on_arm(f"shared = Identity(s) y = {node}") == ("y",)
    assert on_arm(f"y = {node.replace('shared', 's')}") == ()


def test_float16_weights_cannot_be_read():
    model = parse("toy (float16[1,8,4,4] x) => (y) { y = Conv(x, w) }", w=np.ones((8, 8, 1, 1), np.float16))
    assert predicted(model).reasons == {"y": "Unable to copy initializer at index 1 for node y"}


def test_sub_alone_takes_a_list_of_one_integer_for_a_scalar():
    model = parse("toy (int64[4] x) => (y) { a = Add(x, one) y = Sub(a, one) }", one=ints(1))
    assert predicted(model).reasons == {"y": "Supported only if data type of constant is float"}


def test_expand_takes_one_variable_input_whichever_it_is():
    def reasons(data):
        body = f"y = Expand({data}, sizes) z = Relu(y)"
        inputs = "float[1] x, int64[1] sizes"
        return predicted(parse(f"toy ({inputs}) => (float[4] y, z) {{ {body} }}", one=floats(1))).reasons

    assert (reasons("one"), reasons("x")) == ({}, {"y": "Shape tensor cannot be a variable input"})


def test_upsample_must_spell_out_its_mode():
    body = 'a = Upsample<mode="nearest">(x, double) y = Upsample(a, double)'
    assert predicted(toy(body, opset=9, double=floats(1, 1, 2, 2))).placement.arm == ("y",)


def test_the_data_of_weights_is_not_read():
    model = toy("a = Conv(x, w3) y = Mul(a, plane)", w3=CONSTANTS["w3"], plane=weights(8, 14, 14))
    for tensor in model.graph.initializer:
        onnx.external_data_helper.set_external_data(tensor, "absent.bin")
        tensor.ClearField("raw_data")
    for release in ERAS:
        assert predicted(model, release).placement.offloaded == {"a", "y"}


@pytest.mark.parametrize(
    ("options", "on_arm"),
    [
        ({"deny_list": "Tanh"}, ("b",)),
        ({"deny_list:layer_type": "Relu, Tanh"}, ("a", "b", "y")),
        ({"deny_list:layer_name": "y"}, ("y",)),
        ({"allow_list:layer_name": "a,b"}, ("y",)),
    ],
)
def test_deny_and_allow_lists(options, on_arm):
    model = toy("a = Relu(x) b = Tanh(a) y = Relu(b)")
    assert predicted(model, options=options).placement.arm == on_arm
    # The other lists are newer than 8.4, which ignores options that it does not know.
    assert bool(predicted(model, "08_04_00_06", options=options).reasons) == ("deny_list" in options)


def test_a_fatal_rule_spares_a_node_that_stays_on_arm():
    model = parse("toy (float[4,4] a, float[4,4] b) => (y) { y = Gemm(a, b) }")
    assert list(predicted(model, V11_TESTED).errors) == ["y"]
    assert not predicted(model, V11_TESTED, options={"max_num_subgraphs": 0}).errors
    assert (list(predicted(model, V11_2).reasons), predicted(model, V11_2).errors) == (["y"], {})


def test_without_a_runtime_every_refusal_is_an_error():
    prediction = predicted(toy("a = Relu(x) y = LRN<size=3>(a)"), flow=Flow.TIDLRT)
    assert prediction.errors == {"y": "Layer type not supported by TIDL"}


def test_a_release_without_a_source_names_its_neighbour():
    model = toy("y = Relu(x)")
    assert "those of 8.6 are assumed" in predicted(model, "08_04_00_06").assumed[0]
    assert "those of 11_00_08_00 are assumed" in predicted(model, "11_01_06_00").assumed[0]
    assert predicted(model, V11_2).assumed == ()


def test_a_verdict_without_a_firm_source_says_so():
    assert "whether Sum is offloaded before 9.2" in predicted(toy("y = Sum(x, x)"), V8).assumed[0]
    assert "Sqrt is accepted unchecked" in predicted(toy("y = Sqrt(x)"), V9_2).assumed[0]


@pytest.mark.parametrize(
    ("left_out", "stated"),
    [
        ('Pad<mode="edge">(x, around)', 'Pad<mode="edge">(x, around, zero)'),
        ("Gather(x, first)", "Gather<axis=0>(x, first)"),
        ("LayerNormalization(x, per_column)", "LayerNormalization<axis=-1>(x, per_column)"),
        ("ConvTranspose<strides=[2,2]>(x, w2)", "ConvTranspose<strides=[2,2], pads=[0,0,0,0]>(x, w2)"),
    ],
)
def test_a_place_that_rests_on_an_uninitialised_read_says_so(left_out, stated):
    [doubt] = predicted(toy(f"y = {left_out}", opset=17, first=ints(0), **CONSTANTS)).assumed
    assert "does not initialise" in doubt
    assert predicted(toy(f"y = {stated}", opset=17, first=ints(0), **CONSTANTS)).assumed == ()


def test_a_new_release_is_predicted_like_its_parent():
    release = new_release("13_00_00_00", RELEASES[V10_1])
    prediction = predict(view(toy("y = Cos(x)")), Config(Target(release, SOCS["am68a"])))
    assert prediction.placement.arm == ("y",)
    assert prediction.assumed == (f"13_00_00_00 is not in the table; it is predicted like {V10_1}.",)


def test_an_option_that_is_not_a_number_is_named():
    with pytest.raises(UserError, match="'max_num_subgraphs' takes a whole number, not 'all'"):
        predicted(toy("y = Relu(x)"), options={"max_num_subgraphs": "all"})


def test_the_strided_slices_of_a_deformable_convolution_do_not_stay_on_arm():
    config = Config(find_target("11_02_04_00", "am68a"))
    for reader, is_refused in ("", False), ("grid", True):
        slices = [
            node for node in view(spelt_out_deform_conv(reader=reader)).graph if node.op_type == "Slice"
        ]
        assert [stays_on_arm(node, config) for node in slices] == [is_refused] * 2
