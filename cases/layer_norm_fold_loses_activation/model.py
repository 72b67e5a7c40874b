from tidl_regress.graphs import constant_layout, floats, input_shape, only_reader, parse, producer, weights
from tidl_regress.graphs.fusions import ends_layer_norm
from tidl_regress.graphs.neighbours import has_other_readers
from tidl_regress.graphs.precision import is_asymmetric
from tidl_regress.rewrites.fences import fence_inputs

TWIN = {"activation": "Tanh"}
PARAMETERS = {"activation": ["Relu", "Tanh"]}


def toy(activation="Relu"):
    body = f"active = {activation}(normal) y = MatMul(active, w)"
    return parse(
        f"toy (float[256,32] x) => (y) {{ normal = LayerNormalization<axis=-1>(x, gain, bias) {body} }}",
        opset=17,
        gain=floats(*[0.5, 1] * 16),
        bias=weights(32) / 16,
        w=weights(32, 32),
    )


def trigger(node, config):
    product = only_reader(node)
    if not is_asymmetric(config) or product is None or product.op_type not in {"MatMul", "Gemm"}:
        return False
    has_weights = constant_layout(product, 1) is not None and len(input_shape(product, 1)) == 2
    return has_weights and not has_other_readers(node) and ends_layer_norm(producer(node))


rewrite = fence_inputs
