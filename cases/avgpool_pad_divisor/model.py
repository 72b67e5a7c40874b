from tidl_regress.graphs import attribute, input_shape, output_shape, parse, window
from tidl_regress.graphs.merges import pads_before
from tidl_regress.rewrites.fixed_point import average_by_conv

TWIN = {"pad": 0}
PARAMETERS = {"pad": [0, 1], "counts_pad": [0, 1], "stride": [1, 2]}


def toy(pad=1, counts_pad=0, stride=1):
    return parse(f"""toy (float[1,8,8,8] x) => (y) {{
        [pool] y = AveragePool<
            kernel_shape=[3,3], strides={[stride] * 2}, pads={[pad] * 4}, count_include_pad={counts_pad}
        >(x)
    }}""")


def trigger(node, config):
    pool, plane, counts = window(node), input_shape(node)[2:], output_shape(node)[2:]
    if len(plane) != 2 or len(counts) != 2 or pool.kernel == plane or max(pool.kernel) == 1:
        return False
    if any(pads_before(node)[2:]):  # a Pad is merged into the pool
        return True
    if not attribute(node, "count_include_pad"):
        return any(pool.pads[:2])
    ends = [(counts[axis] - 1) * pool.strides[axis] + pool.kernel[axis] - pool.pads[axis] for axis in (0, 1)]
    return any(pad and end > size for pad, end, size in zip(pool.pads[2:], ends, plane, strict=True))


rewrite = average_by_conv
