from tidl_regress.graphs import input_shape, parse, weights

TWIN = {"batch": 1}
PARAMETERS = {"batch": range(1, 11)}


def toy(batch=4):
    return parse(
        f"""toy (float[{batch},4,16,16] x) => (y) {{
            [pool] pooled = AveragePool<kernel_shape=[2,2], strides=[2,2]>(x)
            y = Conv<kernel_shape=[3,3], pads=[1,1,1,1]>(pooled, w)
        }}""",
        w=weights(4, 4, 3, 3),
    )


def trigger(node, config):
    shape = input_shape(node)
    return len(shape) == 4 and shape[0] > 1
