from tidl_regress.graphs import constant_layout, input_shape, parse, variable_inputs, weights
from tidl_regress.outcome import Flow

TWIN = {"is_constant": False}
PARAMETERS = {"is_constant": [False, True], "width": [2, 8]}


def toy(is_constant=True, width=8):
    given = "" if is_constant else f"float[1,2,8,{width}] image, "
    return parse(
        f"""toy ({given}float[1,6,6,2] grid) => (y) {{
            [sample] y = GridSample<mode="bilinear", padding_mode="zeros", align_corners=1>(image, grid)
        }}""",
        opset=16,
        **({"image": weights(1, 2, 8, width)} if is_constant else {}),
    )


def trigger(node, config):
    is_accepted = config.options.flow is Flow.TIDLRT or input_shape(node)[-1:] == (2,)
    return is_accepted and bool(constant_layout(node, 0) and variable_inputs(node))
