from tidl_regress.graphs import comes_from
from tidl_regress.offload import leaves_subgraph
from tidl_regress.rewrites.fences import fence_inputs
from tidl_regress.toys.patterns import spelt_out

TWIN = {"outputs": "y"}
PARAMETERS = {"outputs": ["features, y", "y"], "op": ["Add", "Mul", "Max"]}


def toy(outputs="features, y", op="Mul"):
    return spelt_out(f"features = Relu(x) [twice] y = {op}(features, features)", outputs)


def trigger(node, config):
    repeated = [at for at, value in enumerate(node.inputs) if value in node.inputs[:at]]
    if not repeated or config.bits == 32:
        return False
    is_converted = int(config.options.tidl["advanced_options:add_data_convert_ops"]) & 2
    # A Softmax writes floats itself, so its output gets no conversion.
    return is_converted and any(
        leaves_subgraph(node, at, config) and not comes_from(node, "Softmax", index=at) for at in repeated
    )


def symptom(node, config):
    return "runtime-error" if node.op_type == "MatMul" else None


rewrite = fence_inputs
