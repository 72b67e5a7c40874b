from tidl_regress.rewrites.whole_graph import fold_constants
from tidl_regress.toys.shape_arithmetic import is_computed_from_shape, keras_reshape

TWIN = {"folded": True}

toy = keras_reshape


def trigger(node, config):
    return is_computed_from_shape(node, 1)


rewrite = fold_constants
