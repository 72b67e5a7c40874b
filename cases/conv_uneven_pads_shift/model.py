from tidl_regress.graphs import attribute, input_shape, output_shape, weights, window
from tidl_regress.graphs.merges import (
    has_unpadded_axis,
    merged_pads,
    outgrows_input,
    pads_on_the_fly,
    starts_elsewhere,
)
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
    if old.kernel == old.strides == (2, 2) and attribute(node, "auto_pad") == "SAME_LOWER":
        return old.dilations == (1, 1) and old.pads[0] != old.pads[1]  # widening pads the other axis's end
    if len(old.pads) != 4 or not (old.pads[0] < old.pads[2] or old.pads[1] < old.pads[3]):
        return False
    if not input_shape(node) or not output_shape(node) or merged_pads(node) or outgrows_input(node):
        return False
    # The importer widens this kernel, and moves the pads of a 1x1 one out.
    is_rebuilt = old.kernel == old.strides in {(1, 1), (2, 2)}
    # With an unpadded axis it is computed with even pads, and cropped.
    is_cropped = old.strides == (1, 1) and pads_on_the_fly(config) and has_unpadded_axis(node)
    return not is_rebuilt and not is_cropped and starts_elsewhere(node, config)


rewrite = pad_apart
