from tidl_regress.graphs import consumers, only_reader
from tidl_regress.graphs.affine import affine_layer, changes_nothing, source
from tidl_regress.offload import apart_from, ends_subgraph, starts_subgraph
from tidl_regress.rewrites.fences import as_reshape
from tidl_regress.toys.patterns import spelt_out

TWIN = {"factor": 2.0}
PARAMETERS = {"factor": [1.0, 2.0]}


def toy(factor=1.0):
    return spelt_out("active = Relu(x) y = Mul(active, k) z = Tanh(active)", "y, z", k=factor)


def trigger(node, config):
    if not changes_nothing(node) or affine_layer(node) != [node] or not ends_subgraph(node, config):
        return False
    is_read = not all(map(apart_from(node, config), consumers(node)))
    return not starts_subgraph(node, config) and (is_read or not only_reader(source(node)))


rewrite = as_reshape
