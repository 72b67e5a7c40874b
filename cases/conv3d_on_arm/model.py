from tidl_regress.graphs import parse, weights
from tidl_regress.offload import refused_by

TWIN = {"axes": 2}


def toy(axes=3):
    return parse(
        f"""toy (float{[1, 4] + [6] * axes} x) => (y) {{
            [conv] y = Conv<kernel_shape={[3] * axes}, pads={[1, 1] * axes}>(x, w)
        }}""",
        w=weights(4, 4, *[3] * axes),
    )


trigger = refused_by("window_3d")
