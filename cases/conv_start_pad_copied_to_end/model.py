from tidl_regress.graphs import attribute, input_shape, output_shape, parse, weights, window
from tidl_regress.graphs.neighbours import plane_is_hidden
from tidl_regress.rewrites.padding import pad_evenly_then_slice

TWIN = {"end": 1}
PARAMETERS = {"start": [0, 1, 2], "end": [0, 1, 2], "stride": [1, 2], "size": range(6, 11)}


def toy(start=1, end=0, stride=1, size=8):
    return parse(
        f"""toy (float[1,4,{size},{size}] x) => (y) {{
            [conv] y = Conv<kernel_shape=[3,3], strides={[stride] * 2}, pads={[start] * 2 + [end] * 2}>(x, w)
        }}""",
        w=weights(4, 4, 3, 3),
    )


def trigger(node, config):
    pads = attribute(node, "pads", ())
    if len(pads) != 4 or len(input_shape(node)) != 4 or not output_shape(node):
        return False
    return any(pads[axis] > pads[axis + 2] and grows(node, axis) for axis in (0, 1))


def grows(node, axis):
    conv = window(node)
    reach = (conv.kernel[axis] - 1) * conv.dilations[axis] + 1
    spare = input_shape(node)[axis + 2] + 2 * conv.pads[axis] - reach
    return spare // conv.strides[axis] + 1 > output_shape(node)[axis + 2]


def symptom(node, config):
    return "wrong-output" if plane_is_hidden(node) else None


rewrite = pad_evenly_then_slice
