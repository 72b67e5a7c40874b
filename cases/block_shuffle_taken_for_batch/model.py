from itertools import takewhile

from tidl_regress.graphs import attribute, input_shape, output_shape, parse, weights
from tidl_regress.graphs.precision import upstream
from tidl_regress.offload import stays_on_arm
from tidl_regress.rewrites.layouts import shuffle_by_transposes

TWIN = {"batch": 3}
PARAMETERS = {"batch": [1, 2, 3, 4], "block": [2, 3, 4]}

ON_PLANES = {"AveragePool", "Conv", "ConvTranspose", "GridSample", "MaxPool", "Resize"}
"""The importer moves the batch only in a run of layers that has one of these."""
ENDS_A_RUN = {"Flatten", "Reshape", "Softmax", "Transpose"}


def toy(batch=2, block=2):
    return parse(
        f"""toy (float[{batch},4,4,4] x) => (y) {{
            features = Conv(x, w) [shuffle] y = DepthToSpace<blocksize={block}, mode="CRD">(features)
        }}""",
        w=weights(3 * block**2, 4, 1, 1),
    )


def trigger(node, config):
    if len(shape := input_shape(node)) != 4 or len(output_shape(node)) != 4:
        return False
    third = attribute(node, "blocksize") if node.op_type == "DepthToSpace" else output_shape(node)[2]
    run = takewhile(lambda x: x.op_type not in ENDS_A_RUN and not stays_on_arm(x, config), upstream(node))
    return shape[0] == third > 1 and any(each.op_type in ON_PLANES for each in run)


rewrite = shuffle_by_transposes
