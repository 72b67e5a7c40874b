from tidl_regress.graphs import attribute, consumers, input_shape, parse
from tidl_regress.graphs.extents import operand
from tidl_regress.outcome import Flow
from tidl_regress.rewrites.attributes import state_defaults

TWIN = {"stated": True}
PARAMETERS = {"stated": [False, True], "op": ["ReduceMean", "ReduceSum"], "axis": [1, 2, 3]}


def toy(stated=False, op="ReduceMean", axis=2):
    return parse(
        f"""toy (float[1,4,4,4] x) => (y) {{
            [reduce] level = {op}<axes=[{axis}]{", keepdims=1" * stated}>(x)
            y = Mul(x, level)
        }}"""
    )


def trigger(node, config):
    shape, axes = input_shape(node), operand(node, "axes", 1)
    if attribute(node, "keepdims") is not None or len(axes) != 1:
        return False
    if node.op_type in {"ReduceMax", "ReduceMin"}:
        return axes[0] in {-2, len(shape) - 2}
    moves_axes = any(size > 1 for size in shape[: axes[0]])
    return config.options.flow is Flow.TIDLRT and moves_axes and bool(consumers(node))


rewrite = state_defaults
