from tidl_regress.graphs import comes_from, consumers, input_shape, output_shape, producer
from tidl_regress.graphs.extents import cut_axis
from tidl_regress.graphs.fusions import layer_norm
from tidl_regress.rewrites.fences import fence_inputs
from tidl_regress.toys.patterns import spelt_out

TWIN = {"parts": "reduced, plain"}
PARAMETERS = {"parts": ["plain, reduced", "reduced, plain"]}


def toy(parts="plain, reduced"):
    body = f"{parts} = Split<axis=1>(x) y = ReduceMean<axes=[3], keepdims=1>(reduced) z = Tanh(plain)"
    return spelt_out(body, "y, z")


def trigger(node, config):
    if not comes_from(node, "Split") or node.inputs[0].index() == 0:
        return False
    if node.op_type in {"Slice", "Split"}:
        return (cut_axis(node) or 0) < -3
    if node.op_type == "BatchNormalization":
        return len(input_shape(node)) != 4
    # A fused layer norm gets no Reshape.
    return not any(
        layer_norm(last) for centred in consumers(node, "Sub") for last in consumers(centred, "Div")
    )


def symptom(node, config):
    return "wrong-shape" if input_shape(node) != output_shape(producer(node)) else None


rewrite = fence_inputs
