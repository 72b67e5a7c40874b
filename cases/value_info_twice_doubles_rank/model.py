from tidl_regress.graphs import attribute, parse, variable_inputs
from tidl_regress.graphs.view import is_listed_twice
from tidl_regress.rewrites.whole_graph import list_shapes_once

TWIN = {"copies": 1}
PARAMETERS = {"copies": [1, 2], "axis": [1, -1]}


def toy(copies=2, axis=1):
    model = parse(
        f"""toy (float[8,16] x) => (y) {{
            scores = Neg(x)
            [softmax] y = Softmax<axis={axis}>(scores)
        }}"""
    )
    model.graph.value_info.extend([*model.graph.value_info] * (copies - 1))
    return model


def trigger(node, config):
    doubled = [value for value in variable_inputs(node) if is_listed_twice(value)]
    has_many_axes = any(value.shape is not None and value.shape.rank() > 3 for value in doubled)
    return has_many_axes or (bool(doubled) and attribute(node, "axis", -1) >= 0)


rewrite = list_shapes_once
