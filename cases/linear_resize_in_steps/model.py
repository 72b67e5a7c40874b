from tidl_regress.graphs import attribute, floats, input_shape, output_shape
from tidl_regress.rewrites.respelling import resize_by_matmul
from tidl_regress.toys.patterns import spelt_out

TWIN = {"scale": 4}
PARAMETERS = {"scale": [2, 4, 8, 16], "mode": ["linear", "nearest"]}


def toy(scale=8, mode="linear"):
    return spelt_out(
        f'y = Resize<mode="{mode}">(x, roi, scales)', roi=floats(), scales=floats(1, 1, scale, scale)
    )


def trigger(node, config):
    before, after = input_shape(node)[-2:], output_shape(node)[-2:]
    is_large = len(before) == len(after) == 2 and all(
        new > 4 * old for old, new in zip(before, after, strict=True)
    )
    return is_large and attribute(node, "mode") in {"linear", "bilinear"} and max(before) > 1


rewrite = resize_by_matmul
