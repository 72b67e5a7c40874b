import numpy as np

from tidl_regress.graphs import consumers, producer, weights
from tidl_regress.graphs.affine import is_affine
from tidl_regress.graphs.fusions import logit
from tidl_regress.graphs.neighbours import has_other_readers
from tidl_regress.rewrites.fences import fence_inputs
from tidl_regress.toys.patterns import LOGIT, spelt_out

TWIN = {"before": "Tanh(image)"}
PARAMETERS = {"before": ["Conv(image, w)", "Mul(image, half)", "Tanh(image)"]}


def toy(before="Conv(image, w)"):
    return spelt_out(f"x = {before} {LOGIT}", image="image", w=np.abs(weights(4, 4, 1, 1)) / 2)


def inputs(rng, **params):
    return {"image": rng.uniform(0.3, 0.7, (1, 4, 8, 8)).astype(np.float32)}


def trigger(node, config):
    before = producer(node)
    if not (is_affine(before) or (before and before.op_type in {"Conv", "ConvTranspose"})):
        return False
    logs = (log for above in consumers(node, "Clip") for odds in consumers(above) for log in consumers(odds))
    return not has_other_readers(node) and any(logit(log)[:1] == [node] for log in logs)


rewrite = fence_inputs
