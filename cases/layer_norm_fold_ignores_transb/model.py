from tidl_regress.graphs import attribute, constant_layout, floats, parse, producer, weights
from tidl_regress.graphs.fusions import ends_layer_norm
from tidl_regress.graphs.neighbours import has_other_readers
from tidl_regress.graphs.precision import is_asymmetric
from tidl_regress.rewrites.respelling import untranspose_weights

TWIN = {"transposed": 0}
PARAMETERS = {"transposed": [0, 1]}


def toy(transposed=1):
    body = f"y = Gemm<transB={transposed}>(normal, w, b)"
    return parse(
        f"toy (float[256,32] x) => (y) {{ normal = LayerNormalization<axis=-1>(x, gain, bias) {body} }}",
        opset=17,
        gain=floats(*[0.5, 1] * 16),
        bias=weights(32) / 16,
        w=weights(32, 32),
        b=weights(32, seed=1) / 10,
    )


def trigger(node, config):
    if not is_asymmetric(config) or not attribute(node, "transB") or constant_layout(node, 1) is None:
        return False
    return not has_other_readers(node) and ends_layer_norm(producer(node))


rewrite = untranspose_weights
