"""The vocabulary for triggers that span several nodes."""

import pytest

from tidl_regress import graphs
from tidl_regress.graphs import comes_from, constant_layout, feeds, is_foldable, only_reader, parse, weights
from tidl_regress.graphs.affine import terms
from tidl_regress.graphs.view import view
from tidl_regress.offload import apart_from, ends_subgraph, starts_subgraph
from tidl_regress.options import Config, Options
from tidl_regress.targets import find_target


def nodes(body, outputs="y", **constants):
    model = parse(f"toy (float[1,4,4,4] x) => ({outputs}) {{ {body} }}", **constants)
    return {node.name: node for node in view(model).graph}


def test_a_path_is_followed_in_order_and_in_both_directions():
    named = nodes("a = Relu(x) b = Neg(a) y = Add(x, b)")
    assert comes_from(named["y"], "Neg", "Relu", index=1)
    assert not comes_from(named["y"], "Neg", "Relu")
    assert not comes_from(named["y"], "Neg", "Relu", "Relu", index=1)
    assert feeds(named["a"], "Neg", "Add")
    assert not feeds(named["a"], "Add")


def test_the_only_reader_shares_with_no_node_and_no_output():
    named = nodes("a = Relu(x) y = Mul(a, a)")
    assert only_reader(named["a"]) is only_reader(named["a"], "Mul") is named["y"]
    assert only_reader(named["a"], "Add") is only_reader(named["y"]) is None
    assert only_reader(nodes("a = Relu(x) y = Neg(a)", "a, y")["a"]) is None
    assert only_reader(nodes("a = Relu(x) b = Neg(a) y = Add(a, b)")["a"]) is None


def test_two_offloaded_nodes_are_apart_if_a_node_on_arm_cuts_between_them():
    named = nodes("a = Relu(x) b = Tanh(a) arm = Acosh(b) y = Add(arm, b)")
    config = Config(find_target("11_02_04_00", "am68a"), Options({}))
    assert [name for name in named if apart_from(named["b"], config)(named[name])] == ["arm", "y"]
    assert not any(map(apart_from(named["arm"], config), named.values()))
    assert [name for name in named if starts_subgraph(named[name], config)] == ["a", "y"]
    assert [name for name in named if ends_subgraph(named[name], config)] == ["b", "y"]


def test_a_sum_of_two_is_an_add():
    named = nodes("a = Sum(x, c) y = Sum(x, c, a)", c=weights(4, 1, 1))
    assert (terms(named["a"])[1] == weights(4, 1, 1).ravel()).all()
    assert terms(named["y"]) is None


@pytest.mark.parametrize(
    ("shape", "layout"),
    [((1, 1), "scalar"), ((4, 1, 1), "per-channel"), ((1, 4, 1, 1), "per-channel"), ((4,), "other")],
)
def test_the_layout_of_a_constant(shape, layout):
    add = nodes("y = Add(x, c)", c=weights(*shape))["y"]
    assert [constant_layout(add, index) for index in range(3)] == [None, layout, None]


def test_what_nodes_compute_from_constants_is_foldable():
    add = nodes("a = Relu(x) b = Neg(c) y = Add(a, b)", c=weights(4))["y"]
    assert [is_foldable(add, index) for index in range(2)] == [False, True]


def test_the_manual_names_every_helper(pytestconfig):
    manual = (pytestconfig.rootpath / "docs/triggers.md").read_text()
    undocumented = {name for name in graphs.__all__ if f"`{name}(" not in manual}
    assert undocumented <= {"Node", "Window", "floats", "ints", "parse", "weights"}
