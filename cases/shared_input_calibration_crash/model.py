from tidl_regress.graphs import parse, producer
from tidl_regress.offload import OPERATORS

TWIN = {"operands": "x, gate"}
PARAMETERS = {"operands": ["gate, x", "x, gate"], "op": ["Add", "Mul"]}


def toy(operands="gate, x", op="Mul"):
    return parse(
        f"""toy (float[1,4,8,8] x) => (y) {{
            negated = Neg(x)
            gate = Shrink<lambd=0.0>(negated)
            [join] y = {op}({operands})
        }}"""
    )


def trigger(node, config):
    """The first operand comes from Arm, and the second is an input that an earlier subgraph may read too."""
    first, second = producer(node), node.inputs[-1]
    if config.bits == 32 or not first or not second.is_graph_input() or second.const_value is not None:
        return False
    if int(config.options.tidl["max_num_subgraphs"]) == 1:
        return False

    def is_on_arm(each):
        known = OPERATORS.get(each.op_type)
        return (
            not (known and config.release.since(known.since)) or each.op_type in config.options.denied_types
        )

    return is_on_arm(first) and any(use.node is not node and not is_on_arm(use.node) for use in second.uses())
