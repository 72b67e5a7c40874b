import numpy as np

from tidl_regress.graphs import attribute, comes_from, consumers, ints, only_reader, parse, producer
from tidl_regress.rewrites.attributes import square_by_mul

TWIN = {"opset": 17}
PARAMETERS = {"opset": [11, 17, 18], "axis": [2, -1]}


def toy(opset=18, axis=-1):
    mean = "ReduceMean({}, axes)" if opset >= 18 else f"ReduceMean<axes=[{axis}]>({{}})"
    return parse(
        f"""toy (float[1,8,16] x) => (y) {{
            mean = {mean.format("x")}
            centred = Sub(x, mean)
            [square] squares = Pow(centred, two)
            variance = {mean.format("squares")}
            raised = Add(variance, epsilon)
            deviation = Sqrt(raised)
            y = Div(centred, deviation)
        }}""",
        opset=opset,
        two=np.array(2, "float32"),
        epsilon=np.array(1e-5, "float32"),
        **({"axes": ints(axis)} if opset >= 18 else {}),
    )


def trigger(node, config):
    centred, last = producer(node, op_type="Sub"), node
    if not centred or not comes_from(centred, "ReduceMean", index=1):
        return False
    # The matcher keeps a branch that it gave up on, so other readers along this one do not help.
    for op_type in ("ReduceMean", "Add", "Sqrt", "Div"):
        last = last and next(iter(consumers(last, op_type)), None)
    means = producer(centred, 1), *consumers(node, "ReduceMean")
    is_pattern = set(consumers(centred)) == {node, last} and only_reader(means[0]) is centred
    return is_pattern and any(attribute(mean, "axes") is None for mean in means)


rewrite = square_by_mul
