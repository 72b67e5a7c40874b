from tidl_regress.graphs import parse
from tidl_regress.offload import refused_by

TWIN = {"activation": "LeakyRelu"}


def toy(activation="Relu"):
    return parse(f"""toy (float[1,2,8,16] a, float[1,2,16,8] b) => (y) {{
        product = MatMul(a, b)
        y = {activation}(product)
    }}""")


trigger = refused_by("matmul_unsigned_output")
