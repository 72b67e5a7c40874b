from tidl_regress.graphs import only_reader, parse, weights
from tidl_regress.graphs.precision import clip_bounds, needs_signed_output
from tidl_regress.rewrites.fixed_point import gemm_apart_from_relu

TWIN = {"activation": "Sigmoid"}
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
    clip = only_reader(node, "Clip")
    is_merged = only_reader(node, "Relu") or (clip and (clip_bounds(clip) or (-1,))[0] == 0)
    return bool(is_merged) and needs_signed_output(node, config)


rewrite = gemm_apart_from_relu
