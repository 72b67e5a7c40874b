from tidl_regress.graphs import parse, weights
from tidl_regress.offload import refused_by
from tidl_regress.rewrites.convolutions import pad_in_steps

TWIN = {"pad": 16}
PARAMETERS = {"pad": range(1, 73)}


def toy(pad=18, size=72):
    return parse(
        f"""toy (float[1,4,{size},{size}] x) => (y) {{
            [atrous] y = Conv<group=4, kernel_shape=[3,3], dilations=[{pad},{pad}], pads={[pad] * 4}>(x, w)
        }}""",
        w=weights(4, 1, 3, 3),
    )


trigger = refused_by("depthwise_pad")
rewrite = pad_in_steps
