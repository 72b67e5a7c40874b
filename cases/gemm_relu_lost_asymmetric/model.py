from tidl_regress.graphs import only_reader, parse, variable_inputs, weights
from tidl_regress.graphs.fusions import ends_layer_norm
from tidl_regress.graphs.precision import (
    clip_bounds,
    is_asymmetric,
    is_vector_gemm,
    merged_bias,
    needs_no_zero_point,
)
from tidl_regress.offload import apart_from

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
    if not is_asymmetric(config) or not (is_product(node) or ends_layer_norm(node)):
        return False
    bias = merged_bias(node) if node.op_type == "MatMul" else None
    relu = only_reader(bias or node, "Relu")
    clip = only_reader(relu or bias or node, "Clip")
    if clip and (relu or (clip_bounds(clip) or (-1,))[0] == 0):
        last = clip
    else:
        last = relu if bias or node.op_type != "MatMul" else None
    is_apart = apart_from(node, config)
    return last is not None and not is_apart(last) and needs_no_zero_point(last, config.bits, is_apart)


def is_product(node):
    has_weights = node.op_type in {"Gemm", "MatMul"} and variable_inputs(node) == [node.inputs[0]]
    return has_weights and not is_vector_gemm(node)
