"""What a model's owner reads, the CI gate, and the Python API's kinds of input."""

import json
import re

import onnx
import pytest

from tests.double import fault
from tests.scan.models import centernet_decoder, conv_relu, report, save, write_case
from tests.support import command, register
from tidl_regress.errors import UserError
from tidl_regress.graphs import floats, ints, parse
from tidl_regress.scan import fix, scan
from tidl_regress.toys.quantised import qdq_conv

TARGET = ("--sdk", "10_01_04_00", "--soc", "am68a")


def cut_in_three():
    return parse(
        """net (float[1,4,8,8] x) => (y) {
            a = Relu(x)  b = Neg(a)  c = Relu(b)  d = Neg(c)  e = Round(d)  y = Relu(e)
        }"""
    )


def test_nodes_on_arm_are_grouped_by_operator_with_a_way_out(tmp_path):
    path = save(cut_in_three(), tmp_path)
    ended = command("scan", path, *TARGET)
    assert ended.out.splitlines()[1].startswith("Predicted offload: 3 of 6 nodes in 3 subgraphs.")
    assert re.search(
        r"on Arm: 2 Neg: .*\n  nodes: +b, d\n  way out: +`fix` tries .* from 11_00_06_00 on", ended.out
    )
    assert ended.status == 0
    (found,) = json.loads(command("scan", path, *TARGET, "--json").out)
    assert [(each["node"], each["operator"]) for each in found["arm"]] == [
        ("b", "Neg"),
        ("d", "Neg"),
        ("e", "Round"),
    ]


def test_after_fix_what_remains_is_listed_with_the_reason(tmp_path):
    ended = command(
        "fix", save(cut_in_three(), tmp_path), "-o", tmp_path / "out.onnx", *TARGET, "--max-subgraphs", "1"
    )
    remains = ended.out.partition("Scanned again")[2]
    assert re.findall(r"on Arm: (\d \w+)", remains) == ["1 Round"]
    assert (ended.status, "2 subgraphs, and --max-subgraphs is 1" in remains) == (1, True)


@pytest.mark.parametrize(("arm", "subgraphs", "blocked"), [(3, 3, False), (2, 3, True), (3, 2, True)])
def test_the_gate(catalog, arm, subgraphs, blocked):
    found = scan(cut_in_three(), "10.1", "am68a", catalog=catalog, max_arm_nodes=arm, max_subgraphs=subgraphs)
    assert found.blocked == blocked


def test_nothing_offloaded_fails_by_default_and_is_never_called_clear(tmp_path):
    path = save(parse("net (float[1,4,8,8] x) => (y) { y = Round(x) }"), tmp_path)
    strict, lenient = (command("scan", path, *TARGET, *more) for more in ([], ["--max-arm-nodes", "1"]))
    assert (strict.status, lenient.status) == (1, 0)
    assert "No known issue" not in strict.out + lenient.out


def test_a_compile_error_names_the_option_that_clears_it(tmp_path):
    ended = command("scan", save(qdq_conv(), tmp_path), "--sdk", "10.1", "--soc", "am62a")
    assert "way out:  compile_options['advanced_options:prequantized_model'] = 1" in ended.out
    assert "No known issue" not in ended.out


def test_a_range_gives_a_row_for_each_answer_and_a_conclusion(tmp_path):
    model = parse("net (float[1,4,8,8] x) => (y) { a = Relu(x)  y = Neg(a) }")
    ended = command("scan", save(model, tmp_path), "--sdk", "10.1..11.0", "--soc", "am68a")
    rows = [re.split("  +", line) for line in ended.out.splitlines() if line[:2].isdigit()]
    assert [(row[1][:8], row[2][:8]) for row in rows] == [("1 on Arm", "0 on Arm"), ("0 on Arm", "0 on Arm")]
    assert re.search(r"defect: 11_00_06_00 as it is; 10_01_00_\d\d after `fix`", ended.out)
    assert command("scan", tmp_path / "model.onnx", "--sdk", "11.0..10.1", "--soc", "am68a").status == 2


def test_the_api_takes_a_model_in_memory_and_whole_compile_options(tmp_path, catalog):
    model = centernet_decoder()
    options = {"tidl_tools_path": "/opt/tidl_tools", "artifacts_folder": tmp_path, "tensor_bits": 16}
    result = fix(model, tmp_path / "out.onnx", "9.2", "am68a", options=options, catalog=catalog)
    assert (result.before.config.bits, result.before.blocked, result.blocked) == (16, True, False)
    assert model == centernet_decoder()


@pytest.mark.parametrize(
    "model", [onnx.ModelProto(), conv_relu().SerializeToString()], ids=["empty", "bytes"]
)
def test_the_api_says_what_is_no_model(catalog, model):
    with pytest.raises(UserError, match=r"lacks an IR version|not bytes"):
        scan(model, "9.2", "am68a", catalog=catalog)


@pytest.mark.usefixtures("no_packaged_cases")
def test_with_tools_fix_runs_its_result_and_fails_on_what_it_sees(tmp_path, double):
    register(double.misbehave(fault("segfault", op="Mul")))
    line = [
        "fix",
        save(cut_in_three(), tmp_path),
        "-o",
        tmp_path / "out.onnx",
        "--sdk",
        double.release,
        "--soc",
        "am68a",
    ]
    assert command(*line, "--no-run").status == 0
    assert not double.sessions
    ended = command(*line)
    assert (ended.status, "Compiled and run; observed with TI's tools: crash" in ended.out) == (1, True)


@pytest.mark.usefixtures("no_packaged_cases")
@pytest.mark.parametrize(("faulty", "status"), [("Mul", 0), ("Sigmoid", 1)])
def test_an_option_for_a_mere_possibility_is_tried_once_the_run_fails(tmp_path, double, faulty, status):
    register(double.misbehave(fault("segfault", op=faulty, stage="compile")))
    way_out = 'workaround = { "deny_list:layer_name" = "{nodes}" }'
    cases = write_case(tmp_path, report(double.release), trigger="broad", operator="Mul", header=way_out)
    target = ("--sdk", double.release, "--soc", "am68a", "--cases", cases)
    model = parse("net (float[1,4,8,8] x) => (y) { gate = Sigmoid(x)  y = Mul(gate, gate) }")

    ended = command("fix", save(model, tmp_path), "-o", tmp_path / "out.onnx", *target)

    assert ended.status == status
    if status:
        assert "# made_up: only if it shows" in ended.out
        assert "  with all the options above: crash" in ended.out
    else:
        assert "# made_up: advised, and needed in the run below" in ended.out
        assert "offload: 1 subgraph, 1 node on Arm, as predicted" in ended.out
        assert "without those marked as needed: crash" in ended.out


@pytest.mark.parametrize(
    ("sdk", "given", "is_advised"),
    [
        ("11_02_04_00", {"tensor_bits": 16}, True),
        ("11_02_04_00", {"tensor_bits": 8}, False),
        ("11_02_04_00", {"tensor_bits": 16, "accuracy_level": 9}, False),
        ("11_02_04_00", {"tensor_bits": 16, "advanced_options:prequantized_model": 1}, False),
        ("10_01_04_00", {"tensor_bits": 16}, False),
    ],
)
def test_at_16_bits_calibration_keeps_the_whole_range_where_it_can(tmp_path, catalog, sdk, given, is_advised):
    result = fix(conv_relu(), tmp_path / "out.onnx", sdk, "am68a", options=given, catalog=catalog)
    assert (result.advised or result.after).config.options.tidl["accuracy_level"] == (
        2 if is_advised else given.get("accuracy_level", 1)
    )


@pytest.mark.parametrize("sdk", ["9.2", "11_02_13_00"])
def test_scores_are_joined_with_boxes_on_arm_and_that_costs_no_subgraph(tmp_path, catalog, sdk):
    head = parse(
        """head (float[1,4,8,8] places, float[1,8,8,8] logits) => (y) {
            boxes = Mul(places, stride)  scores = Sigmoid(logits)
            both = Concat<axis=1>(boxes, scores)  y = Reshape(both, rows)
        }""",
        stride=floats(32),
        rows=ints(1, 12, 64),
    )
    advised = fix(head, tmp_path / "out.onnx", sdk, "am68a", catalog=catalog).advised
    placement = advised.prediction.placement
    assert (placement.arm, len(placement.subgraphs)) == (("both", "y"), 1)
