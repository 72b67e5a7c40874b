import onnx_ir as ir

from tidl_regress.graphs import ints, parse, weights
from tidl_regress.offload import refused_by
from tidl_regress.rewrites.movement import step_by_pool

TWIN = {"step": 1}
PARAMETERS = {"step": range(1, 5)}


def toy(step=2):
    return parse(
        """toy (float[1,4,16,16] x) => (y) {
            [slice] rows = Slice(x, start, end, axis, step)
            y = Conv<kernel_shape=[1,1]>(rows, w)
        }""",
        start=ints(0),
        end=ints(12),
        axis=ints(2),
        step=ints(step),
        w=weights(4, 4, 1, 1),
    )


# A Slice of int64 is shape arithmetic, such as exporters write to reverse a list of pads.
trigger = refused_by("slice_step", where=lambda node: node.inputs[0].dtype != ir.DataType.INT64)
rewrite = step_by_pool
