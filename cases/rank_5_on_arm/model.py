from tidl_regress.graphs import ints, parse, weights
from tidl_regress.graphs.nodes import input_value
from tidl_regress.offload import refused_by
from tidl_regress.offload.layer import shape_of

TWIN = {"shape": [1, 3, 10, 20]}


def toy(shape=(1, 3, 10, 10, 2)):
    return parse(
        f"""toy (float{list(shape)} x) => (y) {{
            [reshape] cells = Reshape(x, flat)
            y = Conv<kernel_shape=[1,1]>(cells, w)
        }}""",
        flat=ints(1, 3, 100, 2),
        w=weights(4, 3, 1, 1),
    )


trigger = refused_by("rank_over_4", where=lambda node: len(shape_of(input_value(node))) > 4)
