import math

from tidl_regress.graphs import attribute, input_shape, output_shape, parse
from tidl_regress.graphs.fusions import deform_conv
from tidl_regress.graphs.precision import stacks_planes
from tidl_regress.offload import on_arm
from tidl_regress.rewrites.fixed_point import on_three_axes

TWIN = {"items": 1}
PARAMETERS = {"items": [1, 2, 3], "axis": [2, 3, 4]}


def toy(items=2, axis=2):
    return parse(f"""toy (float[1,{items},4,8,8] x) => (y) {{
        active = Relu(x)
        [join] y = Concat<axis={axis}>(x, active)
    }}""")


def trigger(node, config):
    rank = len(input_shape(node))
    # At 8 bits only calibration's float pass is wrong. That spoils the range if it splits floats apart.
    is_harmed = config.bits != 8 or math.prod(output_shape(node)[-3:]) % 4 != 0
    is_stacked = is_harmed and stacks_planes(node, on_arm(config))
    return is_stacked and attribute(node, "axis") % rank >= rank - 3 and not deform_conv(node)


rewrite = on_three_axes
