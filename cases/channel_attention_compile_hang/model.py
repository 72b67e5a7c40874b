from tidl_regress.graphs import comes_from, floats, ints, parse
from tidl_regress.rewrites.arithmetic import negate_before_softmax

TWIN = {"from_maximum": False}


def toy(from_maximum=True):
    if from_maximum:
        flip = """peak = ReduceMax<axes=[3], keepdims=1>(energy)
            peaks = Expand(peak, operand)
            [flip] flipped = Sub(peaks, energy)"""
    else:
        flip = "[flip] flipped = Mul(energy, operand)"
    return parse(
        f"""toy (float[1,1,8,8] x) => (y) {{
            turned = Transpose<perm=[0,1,3,2]>(x)
            energy = MatMul(x, turned)
            {flip}
            attention = Softmax<axis=3>(flipped)
            y = MatMul(attention, x)
        }}""",
        operand=ints(1, 1, 8, 8) if from_maximum else floats(-1),
    )


def trigger(node, config):
    return any(comes_from(node, "Expand", "ReduceMax", index=index) for index in (0, 1))


rewrite = negate_before_softmax
