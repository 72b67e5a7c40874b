from tidl_regress.graphs import parse, variable_inputs
from tidl_regress.rewrites.arithmetic import gemm_as_matmul
from tidl_regress.toys.dense import steady_operands

TWIN = {"variable_b": False}
OPERANDS = steady_operands(16, 64)


def toy(variable_b=True):
    b_input, constants = (", float[16,64] b", {"c": OPERANDS["c"]}) if variable_b else ("", OPERANDS)
    return parse(f"toy (float[1,16] a{b_input}) => (y) {{ [dense] y = Gemm(a, b, c) }}", **constants)


def inputs(rng, variable_b=True):
    frame = {"a": rng.uniform(-1, 1, (1, 16)).astype("float32")}
    return frame | ({"b": OPERANDS["b"]} if variable_b else {})


def trigger(node, config):
    # B must come from the model's inputs. Weights that nodes make from constants, as in QDQ, were not tested.
    waiting, seen = [value for value in variable_inputs(node) if value in node.inputs[1:2]], set()
    while waiting:
        maker = waiting.pop().producer()
        if maker is None:
            return True
        if maker not in seen:
            seen.add(maker)
            waiting += variable_inputs(maker)
    return False


rewrite = gemm_as_matmul
