import itertools

import onnx
import pytest

from tests.reduce.support import has, input_shapes, network, ops, reduced, spelt
from tidl_regress.errors import Unavailable, UserError
from tidl_regress.graphs import floats, ints, parse, weights
from tidl_regress.graphs.cpu import run_on_cpu, seeded_inputs
from tidl_regress.reduce import CheckBudget
from tidl_regress.toys.shape_arithmetic import keras_reshape


def feeds(first, second, *, directly=True):
    def predicate(model):
        made = set()
        for node in model.graph.node:
            if node.op_type == second and made.intersection(node.input):
                return True
            if node.op_type == first or (not directly and made.intersection(node.input)):
                made.update(node.output)
        return False

    return predicate


def raising(error, *calls):
    """Fails on a ConvTranspose, but is stopped at those calls."""
    counter = itertools.count(1)

    def predicate(model):
        if next(counter) in calls:
            raise error
        return "ConvTranspose" in ops(model)

    return predicate


@pytest.mark.parametrize(
    ("predicate", "left"),
    [
        (has("ConvTranspose"), ["ConvTranspose"]),
        (has("Gemm"), ["Gemm"]),
        (feeds("Relu", "Add"), ["Relu", "Add"]),
        (feeds("Reshape", "Gemm"), ["Reshape", "Gemm"]),
        (has("Pad", "Sigmoid"), ["Pad", "Sigmoid"]),
        (feeds("MaxPool", "ConvTranspose", directly=False), ["MaxPool", "ConvTranspose"]),
        (has("Pad", "Relu", "Mul", "Sigmoid", "Gemm"), ["Pad", "Relu", "Mul", "Sigmoid", "Gemm"]),
    ],
)
def test_only_the_needed_nodes_are_left_at_a_small_size(predicate, left):
    model = reduced(predicate).toy.model
    assert ops(model) == left
    assert predicate(model)
    assert max(data.size for data in seeded_inputs(model)[0].values()) <= 64


def test_every_candidate_is_valid_and_is_checked_once():
    seen = []
    result = reduced(lambda model: seen.append(model) or feeds("Pad", "Gemm", directly=False)(model))
    for model in seen:
        onnx.checker.check_model(model, full_check=True)
        run_on_cpu(model, seeded_inputs(model, count=1))
    assert len({model.SerializeToString() for model in seen}) == len(seen) == result.checks


def test_one_odd_node_among_hundreds_takes_a_few_checks():
    layers = [f"t{n + 1} = {'Tanh' if n == 217 else ('Relu', 'Neg')[n % 2]}(t{n})" for n in range(300)]
    steps = []
    reduced(has("Tanh"), parse(f"g (float[1,4] t0) => (t300) {{ {' '.join(layers)} }}"), watch=steps.append)
    assert next(step.number for step in steps if step.same and ops(step.toy.model) == ["Tanh"]) <= 5


def test_a_failure_that_needs_a_graph_in_one_piece_is_still_reduced():
    layers = [f"t{n + 1} = {({20: 'Tanh', 45: 'Erf'}).get(n, 'Neg')}(t{n})" for n in range(60)]
    chain = parse(f"g (float[1,4] t0) => (t60) {{ {' '.join(layers)} }}")
    result = reduced(lambda model: has("Tanh", "Erf")(model) and len(model.graph.output) == 1, chain)
    assert ops(result.toy.model) == ["Tanh", "Erf"]


def test_another_failure_is_not_followed():
    def status(model):
        return 3 if "Gemm" in ops(model) else 4 * ("Conv" in ops(model))

    assert ops(reduced(status).toy.model) == ["Gemm"]


def test_a_default_that_is_written_out_stays_and_the_twin_lacks_it():
    result = reduced(lambda model: any("dilations" in spelt(node) for node in model.graph.node))
    assert [spelt(node) for node in result.toy.model.graph.node] == [spelt(network().graph.node[0])]
    assert spelt(result.twin.toy.model.graph.node[0]).keys() == {"kernel_shape", "pads"}


def test_sizes_stop_at_the_boundary_and_the_twin_is_just_below_it():
    result = reduced(lambda model: any(c > 18 and w > 6 for _, c, _, w in input_shapes(model, "Relu")))
    assert input_shapes(result.toy.model, "Relu") == [(1, 19, 4, 7)]
    assert input_shapes(result.twin.toy.model, "Relu") == [(1, 18, 4, 7)]


def test_a_depthwise_convolution_stays_depthwise():
    result = reduced(lambda m: any(n.op_type == "Conv" and "group" in spelt(n) for n in m.graph.node))
    assert spelt(result.toy.model.graph.node[0])["group"] == 2
    assert input_shapes(result.toy.model, "Conv") == [(1, 2, 4, 4)]


def test_the_kernel_shrinks_where_the_channels_cannot():
    wide = parse(
        "g (float[1,600,4,4] x) => (y) { y = Conv<group=600, pads=[1,1,1,1]>(x, w) }", w=weights(600, 1, 3, 3)
    )
    result = reduced(lambda model: any(spelt(n).get("group") == 600 for n in model.graph.node), wide)
    assert result.toy.model.ByteSize() < 3000


def test_stated_shapes_follow_the_sizes():
    model = parse(
        """g (float[1,48,20,20] x) => (y, b) {
            grouped = Reshape(x, groups)
            mixed = Transpose<perm=[0,2,1,3,4]>(grouped)
            joined = Reshape(mixed, whole)
            a, b = Split<axis=1, split=[24,24]>(joined)
            y = Resize(a, none, none, sizes)
        }""",
        groups=ints(1, 4, 12, 20, 20),
        whole=ints(1, 48, 20, 20),
        sizes=ints(1, 24, 40, 40),
        none=floats(),
    )
    result = reduced(lambda seen: ops(seen) == ops(model) and len(seen.graph.input) == 1, model)
    assert sorted(data.shape for data in result.toy.reference[0].values()) == [(1, 1, 4, 4), (1, 1, 8, 8)]


def test_operands_that_do_not_matter_are_dropped():
    assert len(reduced(has("Concat")).toy.model.graph.node[0].input) == 2


def test_shape_arithmetic_is_folded_unless_it_is_the_cause():
    assert len(reduced(has("Reshape"), keras_reshape()).toy.inputs[0]) == 1
    assert ops(reduced(feeds("Cast", "Reshape"), keras_reshape()).toy.model) == ["Cast", "Reshape"]


def test_a_budget_of_checks_is_kept_and_the_result_is_still_private():
    result = reduced(has("Pad", "Sigmoid"), None, CheckBudget(checks=6))
    assert result.checks <= 6
    assert "checks ran out" in result.stopped
    assert result.disguise.is_private
    assert result.answer


def test_after_the_time_has_run_out_only_the_private_copy_is_checked():
    result = reduced(has("Pad"), None, CheckBudget(seconds=1e-9))
    assert (result.checks, result.stopped, result.disguise.is_private) == (2, "the time ran out", True)


@pytest.mark.parametrize("error", [KeyboardInterrupt(), Unavailable("the board is wedged")])
def test_an_interruption_keeps_the_best_so_far(error):
    result = reduced(raising(error, 5))
    assert result.stopped
    assert result.answer
    assert result.disguise.is_private
    assert "ConvTranspose" in ops(result.toy.model)
    assert len(ops(result.toy.model)) < len(ops(network()))


def test_a_second_interruption_gives_a_private_copy_that_is_marked_unchecked():
    result = reduced(raising(KeyboardInterrupt(), 5, 6))
    assert result.answer is None
    assert b"acme" not in result.toy.model.SerializeToString()


def test_a_check_that_wavers_is_noticed_and_more_tries_see_through_it():
    def every_other_time():
        turns = itertools.cycle([True, False])
        return lambda model: "Mul" in ops(model) and next(turns)

    assert reduced(every_other_time()).wavers
    assert not reduced(has("Mul")).wavers
    assert ops(reduced(every_other_time(), None, CheckBudget(tries=2)).toy.model) == ["Mul"]


def test_a_failure_that_happened_once_ends_the_search_early():
    calls = itertools.count(1)
    with pytest.raises(UserError, match="wavers"):
        reduced(lambda model: next(calls) == 1)
    assert next(calls) < 30
