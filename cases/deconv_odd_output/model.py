from tidl_regress.graphs import input_shape, output_shape, window
from tidl_regress.rewrites.padding import deconv_then_slice
from tidl_regress.toys.convolution import deconv

TWIN = {"kernel": 4}
PARAMETERS = {"kernel": [3, 4], "pad": [0, 1, 2]}


def toy(kernel=3, pad=1):
    return deconv(kernel, pad=pad, size=16)


def trigger(node, config):
    up, sizes = window(node), list(zip(input_shape(node)[2:], output_shape(node)[2:], strict=False))
    if (up.kernel, up.strides) != ((3, 3), (2, 2)) or any(new > 2 * old for old, new in sizes):
        return False
    cropped = [2 * (old - pad + 1) for (old, _), pad in zip(sizes, up.pads[2:], strict=False)]
    return any(new < 2 * old for old, new in sizes) and cropped != [new for _, new in sizes]


rewrite = deconv_then_slice
