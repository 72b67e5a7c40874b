from tidl_regress.graphs import parse
from tidl_regress.graphs.precision import reads_unsigned

TWIN = {"activation": "LeakyRelu"}
PARAMETERS = {"activation": ["Relu", "Sigmoid", "LeakyRelu"]}


def toy(activation="Relu"):
    return parse(f"""toy (float[16,16] a, float[16,16] b) => (y) {{
        left = Relu(a)
        right = {activation}(b)
        [product] y = MatMul(left, right)
    }}""")


def trigger(node, config):
    return config.bits == 16 and reads_unsigned(node, 0) and reads_unsigned(node, 1)
