from tidl_regress.graphs import attribute, input_shape, only_reader, output_shape, window
from tidl_regress.graphs.neighbours import plane_is_hidden
from tidl_regress.rewrites.padding import deconv_then_slice
from tidl_regress.toys.convolution import deconv

TWIN = {"kernel": 4}
PARAMETERS = {"kernel": [3, 4, 5], "pad": [0, 1, 2]}


def toy(kernel=3, pad=1):
    return deconv(kernel, 4 if kernel == 5 else 2, pad=pad, size=16)


def is_cut_by_concat(node):
    """A Concat of channels takes its plane from its first input, and reads no more of the others."""
    concat = only_reader(node, "Concat")
    if concat is None or attribute(concat, "axis") % 4 != 1 or window(node).pads != (1, 1, 1, 1):
        return False
    return concat.inputs[0] is not node.outputs[0]


def trigger(node, config):
    up, sizes = window(node), list(zip(input_shape(node)[2:], output_shape(node)[2:], strict=False))
    factor = {((3, 3), (2, 2)): 2, ((5, 5), (4, 4)): 4}.get((up.kernel, up.strides))
    if not factor or any(new > factor * old for old, new in sizes):
        return False
    cropped = [factor * old - 2 * (pad - 1) for (old, _), pad in zip(sizes, up.pads[2:], strict=False)]
    is_wrong = any(new < factor * old for old, new in sizes) and cropped != [new for _, new in sizes]
    return is_wrong and not is_cut_by_concat(node)


def symptom(node, config):
    return "wrong-output" if plane_is_hidden(node) else None


rewrite = deconv_then_slice
