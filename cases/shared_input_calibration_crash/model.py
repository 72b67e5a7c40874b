from tidl_regress.graphs import consumers, parse, producer
from tidl_regress.offload import apart_from, stays_on_arm

TWIN = {"operands": "x, gate"}
PARAMETERS = {"operands": ["gate, x", "x, gate"], "op": ["Sub", "Mul"]}


def toy(operands="gate, x", op="Sub"):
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
    if int(config.options.tidl.get("advanced_options:calibration_frames", 2)) == 1:
        return False
    if not apart_from(node, config)(first) or not stays_on_arm(first, config):
        return False
    # A reader of the same tensor from Arm, or of this node, is not in an earlier subgraph.
    beside = {*consumers(first), *consumers(node)}
    others = (use.node for use in second.uses() if use.node not in beside)
    return not all(stays_on_arm(other, config) for other in others)
