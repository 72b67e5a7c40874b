from tidl_regress.graphs import producer
from tidl_regress.graphs.fusions import gelu, is_fused_activation
from tidl_regress.graphs.neighbours import has_other_readers
from tidl_regress.rewrites.fences import fence_inputs
from tidl_regress.toys.patterns import GELU, SILU, spelt_out

TWIN = {"after": "Tanh"}
PARAMETERS = {"after": ["Relu", "Tanh"], "fused": ["SiLU", "GELU"]}


def toy(after="Relu", fused="SiLU"):
    return spelt_out(f"{SILU if fused == 'SiLU' else GELU} z = {after}(y)", "z")


def trigger(node, config):
    maker = producer(node)
    # A fused GELU keeps the count of readers of its first node, which is 1.
    return is_fused_activation(maker) and (not has_other_readers(node) or bool(gelu(maker)))


rewrite = fence_inputs
