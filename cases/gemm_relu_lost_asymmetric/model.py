from tidl_regress.graphs import only_reader, parse, variable_inputs, weights
from tidl_regress.graphs.precision import (
    clip_bounds,
    is_asymmetric,
    is_vector_gemm,
    merged_bias,
    needs_no_zero_point,
)

TWIN = {}
TWIN_OPTIONS = {"advanced_options:quantization_scale_type": 0}
PARAMETERS = {"activation": ["Relu", "LeakyRelu", "Sigmoid"]}


def toy(activation="Relu"):
    return parse(
        f"""toy (float[32,16] x) => (y) {{
            [dense] scores = Gemm<transB=1>(x, w, b)
            y = {activation}(scores)
        }}""",
        w=weights(16, 16),
        b=weights(16) / 100,
    )


def trigger(node, config):
    if not is_asymmetric(config) or variable_inputs(node) != [node.inputs[0]] or is_vector_gemm(node):
        return False
    bias = merged_bias(node) if node.op_type == "MatMul" else None
    relu = only_reader(bias or node, "Relu")
    clip = only_reader(relu or bias or node, "Clip")
    if clip and (relu or (clip_bounds(clip) or (-1,))[0] == 0):
        return needs_no_zero_point(clip, config.bits)
    return bool(relu and (bias or node.op_type == "Gemm")) and needs_no_zero_point(relu, config.bits)
