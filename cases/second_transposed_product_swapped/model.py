from tidl_regress.graphs import parse
from tidl_regress.graphs.neighbours import nearest_ancestors
from tidl_regress.graphs.products import takes_in_transpose, transposed_product
from tidl_regress.rewrites.respelling import swap_factors

TWIN = {"between": "Tanh"}
PARAMETERS = {"between": ["Transpose<perm=[0,2,1]>", "Tanh"]}


def toy(between="Transpose<perm=[0,2,1]>"):
    return parse(
        f"""toy (float[1,4,6] q, float[1,4,6] k, float[1,4,4] v) => (y) {{
            keys = Transpose<perm=[0,2,1]>(k) scores = MatMul(q, keys) turned = {between}(scores)
            mixed = MatMul(turned, v) y = Transpose<perm=[0,2,1]>(mixed)
        }}"""
    )


def trigger(node, config):
    product = transposed_product(node)
    if product is None or takes_in_transpose(product) or config.soc.name == "am68pa":
        return False
    earlier = filter(None, map(transposed_product, nearest_ancestors(product)))
    return any(map(takes_in_transpose, earlier))


rewrite = swap_factors
