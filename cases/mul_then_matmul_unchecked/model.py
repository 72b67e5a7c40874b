from tidl_regress.graphs import constant_layout, input_shape, only_reader, output_shape, parse, weights
from tidl_regress.rewrites.attributes import identity_after

TWIN = {"is_vector": False}
PARAMETERS = {"is_vector": [False, True], "rows": [1, 4]}


def toy(is_vector=True, rows=1):
    return parse(
        f"""toy (float[{rows},16] x, float[{rows},16] gate) => (y) {{
            [mul] gated = Mul(x, gate)
            y = MatMul(gated, w)
        }}""",
        w=weights(16, 1).ravel() if is_vector else weights(16, 1),
    )


def trigger(node, config):
    product = only_reader(node, "MatMul")
    if not product or not constant_layout(product, 1) or len(input_shape(product, 1)) != 1:
        return False
    is_low_rank = min(len(input_shape(node, 0)), len(input_shape(node, 1))) < 3
    return is_low_rank and bool(output_shape(node)) and output_shape(product)[-1:] in {(), (1,)}


rewrite = identity_after
