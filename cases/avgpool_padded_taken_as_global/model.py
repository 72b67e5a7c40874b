from tidl_regress.graphs import attribute, input_shape, output_shape, parse, window
from tidl_regress.outcome import Flow

TWIN = {"pad": 0}
PARAMETERS = {"pad": [0, 1], "side": [2, 3, 5, 7], "stride": [1, 2, 3]}


def toy(pad=1, side=3, stride=1):
    return parse(
        f"""toy (float[1,16,{side},{side}] x) => (y) {{
            [pool] y = AveragePool<kernel_shape={[side] * 2}, strides={[stride] * 2}, pads={[pad] * 4}>(x)
        }}"""
    )


def trigger(node, config):
    # The parser compares the sides the wrong way round, as avgpool_kernel_sides_swapped describes.
    order = 1 if config.options.flow is Flow.TIDLRT else -1
    is_taken = attribute(node, "kernel_shape", ())[::order] == input_shape(node)[2:]
    return is_taken and (any(window(node).pads) or output_shape(node)[2:] != (1, 1))
