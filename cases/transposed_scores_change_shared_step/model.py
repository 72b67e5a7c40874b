from tidl_regress.graphs import constant_layout, input_shape, only_reader, parse, producer, weights
from tidl_regress.graphs.affine import source
from tidl_regress.graphs.fusions import ELEMENTWISE
from tidl_regress.graphs.neighbours import has_other_readers
from tidl_regress.graphs.products import swaps_last_two, takes_in_transpose

TWIN = {"read": "q"}
PARAMETERS = {"read": ["masked", "q"]}


def toy(read="masked"):
    return parse(
        f"""toy (float[1,4,6] q, float[1,5,6] k) => (z) {{
            keys = Transpose<perm=[0,2,1]>(k) scores = MatMul(q, keys) masked = Mul(scores, mask)
            y = Transpose<perm=[0,2,1]>(masked) late = Tanh(y) z = MatMul(late, {read})
        }}""",
        mask=weights(4, 5),
    )


def trigger(node, config):
    step = producer(node)
    if not swaps_last_two(node) or not step or step.op_type not in ELEMENTWISE or not has_other_readers(node):
        return False
    shapes = [input_shape(step, at)[-2:] for at in (0, 1) if constant_layout(step, at)]
    product = source(step)
    if not any(len(shape) == 2 and min(shape) > 1 for shape in shapes) or config.soc.name == "am68pa":
        return False
    return product is not None and only_reader(product) is step and takes_in_transpose(product)
