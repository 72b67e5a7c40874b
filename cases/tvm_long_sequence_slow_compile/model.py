from tidl_regress.graphs import attribute, input_shape
from tidl_regress.toys.recurrent import over_columns

TWIN = {"steps": 8}


def toy(op="LSTM", steps=256):
    return over_columns(op, steps)


def trigger(node, config):
    shape = input_shape(node)
    return len(shape) == 3 and shape[1 if attribute(node, "layout") else 0] > 100
