from tidl_regress.graphs import input_shape, output_shape, parse, weights, window
from tidl_regress.graphs.precision import reads_positive_input
from tidl_regress.offload import apart_from

TWIN = {"activation": "Tanh"}
PARAMETERS = {"activation": ["Exp", "Tanh"], "kernel": [2, 4]}


def toy(activation="Exp", kernel=2):
    return parse(
        f"""toy (float[1,4,8,8] x) => (y) {{
            on_arm = {activation}(x)
            [up] y = ConvTranspose<kernel_shape={[kernel] * 2}, strides=[2,2], pads={[kernel // 2 - 1] * 4}>(
                on_arm, w
            )
        }}""",
        w=weights(4, 4, kernel, kernel),
    )


def becomes_conv(node):
    """The importer writes these as an upsampling and a Conv, which need no border."""
    up, sizes = window(node), zip(input_shape(node)[2:], output_shape(node)[2:], strict=False)
    return up.kernel in {(3, 3), (5, 5)} and all(new <= up.strides[0] * old for old, new in sizes)


def trigger(node, config):
    is_unsigned = config.bits == 8 and reads_positive_input(node, 0, config, apart_from(node, config))
    return is_unsigned and not becomes_conv(node)
