from tidl_regress.graphs import variable_inputs
from tidl_regress.offload import stays_on_arm
from tidl_regress.rewrites.fences import fence_inputs
from tidl_regress.toys.patterns import spelt_out

TWIN = {"outputs": "y"}
PARAMETERS = {"outputs": ["features, y", "y"], "op": ["Add", "Mul", "Max"]}


def toy(outputs="features, y", op="Mul"):
    return spelt_out(f"features = Relu(x) [twice] y = {op}(features, features)", outputs)


def leaves_subgraph(value, config):
    maker = value.producer()
    # A Softmax writes floats itself, so its output gets no conversion.
    if maker is None or maker.op_type == "Softmax" or stays_on_arm(maker, config):
        return False
    return value.is_graph_output() or any(stays_on_arm(reader, config) for reader in value.consumers())


def trigger(node, config):
    values = variable_inputs(node)
    if config.bits == 32 or len(set(values)) == len(values):
        return False
    is_converted = int(config.options.tidl["advanced_options:add_data_convert_ops"]) & 2
    return is_converted and any(values.count(each) > 1 and leaves_subgraph(each, config) for each in values)


def symptom(node, config):
    return "runtime-error" if node.op_type == "MatMul" else None


rewrite = fence_inputs
