from tidl_regress.graphs import parse
from tidl_regress.offload import refused_by

TWIN = {"activation": "LeakyRelu"}


def toy(activation="Relu"):
    return parse(f"""toy (float[1,2,8,16] a, float[1,2,16,8] b) => (y) {{
        active = {activation}(a)
        [product] y = MatMul(active, b)
    }}""")


trigger = refused_by("matmul_mixed_sign")
