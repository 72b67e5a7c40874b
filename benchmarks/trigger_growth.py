"""Times every trigger on long chains: of its toy, and of each of its operators alone.

Growth is the time for one node in the long chain over that in the short one: 1 is linear, and 8 quadratic.
"""

import time
import timeit
from collections.abc import Iterator, Sequence
from itertools import cycle, islice

import onnx_ir as ir

from benchmarks.figures import Figure, count, main
from tidl_regress.catalog import Case, load_catalog
from tidl_regress.catalog.toy import Toy, home_target
from tidl_regress.graphs.nodes import Node, opset_of, variable_inputs
from tidl_regress.options import Config

SHORT, LONG = 200, 1600
MOST_GROWTH = 3


def chain(link: Sequence[Node], length: int) -> ir.Graph:
    """Copies of some nodes. Whatever a copy reads from outside it is the last output of the copy before."""
    outside = [value for node in link for value in variable_inputs(node) if value.producer() not in link]
    first = previous = ir.Value(name="x")
    copies: dict[ir.Value | None, ir.Value] = {}
    nodes = []
    for number, node in enumerate(islice(cycle(link), length)):
        if node is link[0] and outside:
            previous.shape, previous.type = outside[0].shape, outside[0].type
            copies = dict.fromkeys(outside, previous)
        inputs = [copies.get(value, value) for value in node.inputs]
        outputs = [
            ir.Value(name=f"t{number}_{place}", shape=value.shape, type=value.type)
            for place, value in enumerate(node.outputs)
        ]
        nodes.append(ir.Node("", node.op_type, inputs, node.attributes.values(), outputs=outputs))
        copies |= zip(node.outputs, outputs, strict=True)
        previous = outputs[0]
    return ir.Graph([first], [previous], nodes=nodes, opset_imports={"": opset_of(link[0]) or 13})


def links(case: Case) -> Iterator[tuple[str, list[Node]]]:
    toy = list(Toy(case, case.variants[0]).graph) if case.has_toy else []
    if len(toy) > 1:
        yield "its toy", toy
    for op_type in case.header.operators or dict.fromkeys(node.op_type for node in toy) or ["Relu"]:
        bare = ir.Node("", op_type, [ir.Value(name="x")])
        yield op_type, [next((node for node in toy if node.op_type == op_type), bare)]


def growth(case: Case, link: Sequence[Node]) -> float:
    variant = case.variants[0]
    config = Config(home_target(case, variant), variant.options)

    def for_one_node(length: int) -> float:
        graph, rounds = chain(link, length), LONG // length
        timer = timeit.Timer(lambda: case.suspects(graph, config), timer=time.process_time)
        return min(timer.repeat(3, rounds))

    return for_one_node(LONG) / for_one_node(SHORT)


def figures() -> Iterator[Figure]:
    cases = [case for case in load_catalog().cases.values() if case.header.trigger]
    growths = {f"{case.id}, on {name}": growth(case, link) for case in cases for name, link in links(case)}
    ranked = sorted(growths.items(), key=lambda item: -item[1])
    for place, (name, value) in enumerate(ranked):
        if place < 3 or value > MOST_GROWTH:
            yield Figure(name, f"{value:.1f}", f"at most {MOST_GROWTH}", value <= MOST_GROWTH)
    linear = sum(value <= MOST_GROWTH for value in growths.values())
    yield count(f"chains on which {len(cases)} triggers are linear", linear, len(growths))


if __name__ == "__main__":
    main(figures)
