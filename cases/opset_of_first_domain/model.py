import onnx

from tidl_regress.graphs import floats, opset_of, parse
from tidl_regress.outcome import Flow

TWIN = {"place": 1}
PARAMETERS = {"place": [0, 1]}


def toy(place=0):
    model = parse(
        "toy (float[1,4,8,8] x) => (y) { [up] y = Resize(x, roi, scales) }",
        roi=floats(),
        scales=floats(1, 1, 2, 2),
    )
    model.opset_import.insert(place, onnx.helper.make_opsetid("ai.onnx.ml", 2))
    return model


def trigger(node, config):
    first = next(iter(node.graph.opset_imports.values()), 11)
    return config.options.flow is Flow.TIDLRT and first < 11 <= opset_of(node)
