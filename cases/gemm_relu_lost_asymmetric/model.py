from tidl_regress.graphs import only_reader, parse, variable_inputs, weights
from tidl_regress.graphs.precision import clip_bounds, is_asymmetric, needs_no_zero_point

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
    if not is_asymmetric(config) or variable_inputs(node) != [node.inputs[0]]:
        return False
    clip, relu = only_reader(node, "Clip"), only_reader(node, "Relu") if node.op_type == "Gemm" else None
    merged = clip if clip and (clip_bounds(clip) or (-1,))[0] == 0 else relu
    return merged is not None and needs_no_zero_point(merged)
