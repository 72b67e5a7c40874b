from tidl_regress.graphs import floats, parse, weights

TWIN = {"transposed": False}


def toy(transposed=True):
    if transposed:
        up = "ConvTranspose<kernel_shape=[2,2], strides=[2,2], pads=[0,0,0,0]>(x, w)"
        constants = {"w": weights(4, 4, 2, 2)}
    else:
        up = 'Resize<mode="linear">(x, roi, scales)'
        constants = {"roi": floats(), "scales": floats(1, 1, 2, 2)}
    return parse(f"toy (float[1,4,8,8] x) => (y) {{ [up] y = {up} }}", **constants)


def trigger(node, config):
    return True
