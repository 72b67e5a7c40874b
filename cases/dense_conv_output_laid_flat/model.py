from tidl_regress.graphs import attribute, consumers, parse, weights
from tidl_regress.graphs.merges import last_merged, pool_before_dense_conv
from tidl_regress.offload import stays_on_arm
from tidl_regress.rewrites.fences import fence_inputs

TWIN = {"outputs": "y"}
PARAMETERS = {"outputs": ["y, gains", "y"]}


def toy(outputs="y, gains"):
    body = "mean = GlobalAveragePool(x) gains = Conv(mean, w) y = Mul(x, gains)"
    return parse(f"toy (float[1,8,8,8] x) => ({outputs}) {{ {body} }}", w=weights(8, 8, 1, 1))


def trigger(node, config):
    if pool_before_dense_conv(node, ends_subgraph=True) is None:
        return False
    readers = [each for each in consumers(last_merged(node)) if each.op_type not in {"Flatten", "Reshape"}]
    if any(stays_on_arm(reader, config) for reader in readers):
        return True
    return pool_before_dense_conv(node) is not None and any(each.op_type != "Softmax" for each in readers)


def symptom(node, config):
    # Calibration runs it on Arm, where it finds one channel to choose from.
    readers = consumers(last_merged(node), "TopK")
    return "compile-error" if any(attribute(each, "axis") in {1, -3} for each in readers) else None


rewrite = fence_inputs
