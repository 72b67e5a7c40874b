from tidl_regress.graphs import input_shape, weights, window
from tidl_regress.graphs.merges import merged_pads, needed_pads
from tidl_regress.rewrites.padding import pad_apart
from tidl_regress.toys.patterns import spelt_out

TWIN = {"top": 1}
PARAMETERS = {"top": [0, 1], "left": [0, 1], "stride": [1, 2]}


def toy(top=0, left=1, stride=2):
    return spelt_out(
        f"y = Conv<strides={[stride] * 2}, pads={[top, left, 1, 1]}>(x, w)", w=weights(4, 4, 3, 3)
    )


def trigger(node, config):
    old = window(node)
    if len(input_shape(node)) != 4 or max(old.strides) == 1 or merged_pads(node):
        return False
    top, left, bottom, right = old.pads
    odd_first = not (top < bottom and left < right)
    starts = tuple((total + odd_first) // 2 for total in needed_pads(node, input_shape(node)[2:]))
    return (top < bottom or left < right) and starts != (top, left)


rewrite = pad_apart
