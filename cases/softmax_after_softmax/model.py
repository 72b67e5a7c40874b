from tidl_regress import rewrites
from tidl_regress.graphs import attribute, input_shape, opset_of, parse, producer
from tidl_regress.graphs.tensors import is_map

TWIN = {"axis": 2}
PARAMETERS = {"axis": [2, 3], "rows": [1, 8], "channels": [1, 4]}


def toy(axis=3, rows=8, channels=4):
    return parse(
        f"""toy (float[1,{channels},{rows},8] x) => (y) {{
            first = Softmax<axis={axis}>(x)
            [second] y = Softmax<axis=3>(first)
        }}""",
        opset=13,
    )


def trigger(node, config):
    first, shape = producer(node), input_shape(node)
    if first is not None and first.op_type == "Reshape" and input_shape(first) == shape:
        first = producer(first)  # the importer removes it
    if first is None or first.op_type != "Softmax" or not is_map(shape):
        return False
    default = -1 if opset_of(node) >= 13 else 1
    return all(attribute(each, "axis", default) in {-1, len(shape) - 1} for each in (first, node))


@rewrites.rewrite(exact=True)
def rewrite(node, config):
    """Put a Relu before it, which changes no probability."""
    new = rewrites.Replacement(node)
    rewrites.require(trigger(node, config), "it does not read a Softmax")
    new.finish(new.again(new.op("Relu", new.x)))
