from tidl_regress.graphs import attribute, parse
from tidl_regress.graphs.fusions import deform_conv
from tidl_regress.graphs.precision import reads_positive_input, reads_unsigned
from tidl_regress.offload import apart_from
from tidl_regress.rewrites.fixed_point import sign_input

TWIN = {"activation": "Tanh"}
PARAMETERS = {"activation": ["Relu", "Sigmoid", "Tanh"], "mode": ["bilinear", "nearest"]}


def toy(activation="Relu", mode="bilinear"):
    return parse(
        f"""toy (float[1,8,8,8] x, float[1,8,8,2] grid) => (y) {{
            image = {activation}(x)
            [sample] y = GridSample<mode="{mode}", padding_mode="zeros", align_corners=1>(image, grid)
        }}""",
        opset=16,
    )


def trigger(node, config):
    if config.bits != 16 or attribute(node, "mode") == "nearest" or deform_conv(node):
        return False
    return reads_unsigned(node) or reads_positive_input(node, 0, config, apart_from(node, config))


rewrite = sign_input
