from tidl_regress.graphs import consumers, gives_model_output, only_reader
from tidl_regress.graphs.affine import affine_layer, changes_nothing, source
from tidl_regress.rewrites.fences import as_reshape
from tidl_regress.toys.patterns import spelt_out

TWIN = {"factor": 2.0}
PARAMETERS = {"factor": [1.0, 2.0]}


def toy(factor=1.0):
    return spelt_out("active = Relu(x) y = Mul(active, k) z = Tanh(active)", "y, z", k=factor)


def trigger(node, config):
    if not gives_model_output(node) or not changes_nothing(node) or affine_layer(node) != [node]:
        return False
    return source(node) is not None and (bool(consumers(node)) or not only_reader(source(node)))


rewrite = as_reshape
