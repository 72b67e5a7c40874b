from tidl_regress.toys.recurrent import over_columns

TWIN = {"op": "MatMul"}

toy = over_columns


def trigger(node, config):
    return True
