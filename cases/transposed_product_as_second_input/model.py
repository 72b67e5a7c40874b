from tidl_regress.graphs import parse
from tidl_regress.graphs.affine import is_affine
from tidl_regress.graphs.products import takes_in_transpose, transposed_product
from tidl_regress.rewrites.respelling import swap_factors

TWIN = {"operands": "turned, bias"}
PARAMETERS = {"operands": ["bias, turned", "turned, bias"]}


def toy(operands="bias, turned"):
    return parse(
        f"""toy (float[1,4,6] q, float[1,5,6] k, float[1,5,4] bias) => (y) {{
            keys = Transpose<perm=[0,2,1]>(k) scores = MatMul(q, keys)
            turned = Transpose<perm=[0,2,1]>(scores) y = Add({operands})
        }}"""
    )


def trigger(node, config):
    product = transposed_product(node)
    if product is None or not takes_in_transpose(product) or config.soc.name == "am68pa":
        return False
    return any(use.idx > 0 and not is_affine(use.node) for use in node.outputs[0].uses())


rewrite = swap_factors
