from tidl_regress.graphs import comes_from, consumers, gives_model_output
from tidl_regress.graphs.neighbours import has_other_readers
from tidl_regress.rewrites.respelling import compose_transposes
from tidl_regress.toys.patterns import spelt_out

TWIN = {"outputs": "y"}
PARAMETERS = {"outputs": ["y, first", "y"]}


def toy(outputs="y, first"):
    body = "first = Transpose<perm=[0,2,1,3]>(x) y = Transpose<perm=[0,1,3,2]>(first)"
    return spelt_out(body, outputs)


def trigger(node, config):
    readers = len(consumers(node)) + gives_model_output(node)
    return comes_from(node, "Transpose") and has_other_readers(node) and readers == 1


rewrite = compose_transposes
