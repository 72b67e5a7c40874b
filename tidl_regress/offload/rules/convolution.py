"""Conv, ConvTranspose and DeformConv."""

from tidl_regress.graphs.nodes import Shape, is_depthwise
from tidl_regress.offload.layer import H, Layer, W, aligned
from tidl_regress.offload.rule import NARROW_MMA, Rule, Source
from tidl_regress.offload.rules.every_node import at_most_four_axes, has_a_plane, hides_third_axis
from tidl_regress.targets import Soc

# Kernel height, kernel width, stride.
_SQUARE = {(side, side, stride) for side in (1, 2, 3, 5, 7) for stride in (1, 2)}
_STRIPS = {strip for side in (3, 5, 7) for strip in ((1, side, 1), (side, 1, 1))}
_VALIDATED = {*_SQUARE, *_STRIPS, (3, 3, 3)}
_DEPTHWISE_9 = {(3, 3, 1), (3, 3, 2), (5, 5, 1), (7, 7, 1)}
_DEPTHWISE = {*_DEPTHWISE_9, (1, 1, 1), (1, 3, 1), (5, 5, 2), (7, 7, 2)}

_WIDE_PAD = "For Depthwise convolution layer, Pad (along width) greater than the MMA width is not supported"
_WIDE_PAD_9 = "Dilation greater than the MMA width is not supported"
_STRIDE_4 = "Stride 4 is only supported with Kernel size 11x11"
_DECONV_KERNEL = "Only 4x4, 3x3 and 2x2 kernels with 2x2 stride are supported"


def widest_depthwise_pad(soc: Soc, bits: int) -> int:
    return soc.mma_width * 8 // bits


def _form(conv: Layer) -> Shape:
    return (*conv.window.kernel[:2], conv.window.strides[0])


def _is_dilated(conv: Layer) -> bool:
    return conv.window.dilations[:2] != (1, 1)


def _kernel_misfits(conv: Layer) -> bool:
    """A third axis fails this check, unless the importer does not see it."""
    kernel = conv.window.kernel
    return kernel != conv.input_shape(1)[2:] or (len(kernel) > 2 and not hides_third_axis(conv))


def _looks_depthwise(conv: Layer) -> bool:
    """At the first check the importer takes one group's input channels for all of them."""
    return is_depthwise(conv.node) or conv.input_shape(1)[:2] == (conv.window.group,) * 2


def _is_validated(conv: Layer) -> bool:
    """On TI's list of kernels, where a dilation goes only with stride 1 or a 1x1 kernel."""
    height, _, stride = form = _form(conv)
    return form in _VALIDATED and not (_is_dilated(conv) and stride > 1 and height > 1)


def _is_patch_embedding(conv: Layer) -> bool:
    height, width, stride = _form(conv)
    return height == width == stride >= 3


def _tiles_its_input(conv: Layer) -> bool:
    """A patch embedding whose patches cover the input exactly."""
    window, shape = conv.window, aligned(conv.shape)
    return (
        _is_patch_embedding(conv)
        and not (_is_dilated(conv) or window.group > 1 or any(window.pads))
        and shape[H] % window.kernel[0] == shape[W] % window.kernel[1] == 0
    )


def _has_lone_stride_4(conv: Layer) -> bool:
    height, width, stride = _form(conv)
    return stride == 4 and 11 not in {height, width}


def _pad_exceeds_mma(conv: Layer, bits: int) -> bool:
    is_affected = _looks_depthwise(conv) if bits == 8 else is_depthwise(conv.node)
    return is_affected and conv.plane_pads[1] > widest_depthwise_pad(conv.setup.soc, bits)


def _pad_exceeds_input(conv: Layer) -> bool:
    return bool(conv.shape) and conv.plane_pads[1] > conv.shape[W] > 0


def _deconv_form(deconv: Layer) -> tuple[Shape, Shape, Shape]:
    """Kernel, strides and pads. Where the output's size is fixed, the pads follow from it."""
    window, pads = deconv.window, deconv.plane_pads[:2]
    sizes = deconv.shape[2:4]
    wanted = deconv.attribute("output_shape", ())
    if deconv.attribute("auto_pad", "").startswith("SAME") and not wanted:
        wanted = [size * stride for size, stride in zip(sizes, window.strides, strict=False)]
    if wanted and sizes:
        extras = deconv.attribute("output_padding", (0, 0))
        axes = zip(sizes, window.strides, window.kernel, window.dilations, extras, wanted, strict=False)
        surplus = [
            (size - 1) * stride + (side - 1) * dilation + 1 + extra - output
            for size, stride, side, dilation, extra, output in axes
        ]
        pads = tuple((max(total, 0) + 1) // 2 for total in surplus)
    return window.kernel[:2], window.strides[:2], pads


def _deconv_is_not(deconv: Layer, *forms: tuple[int, int, int | None]) -> bool:
    """Each form is a square kernel's side, the stride, and the pad or None for any."""
    kernel, strides, pads = _deconv_form(deconv)
    return not any(
        kernel == (side, side) and strides == (stride, stride) and (pad is None or pads == (pad, pad))
        for side, stride, pad in forms
    )


_SHARED = (
    Rule(
        "Conv ConvTranspose DeformConv",
        "Unable to find initializer at index 1 for node {name}",
        lambda n: 1 in n.variables,
        needs="The weights must be a constant",
    ),
    *has_a_plane("Conv DeformConv"),
    *has_a_plane("ConvTranspose", lapsed=("11.0", "11.2")),
    Rule(
        "Conv ConvTranspose",
        "Unable to copy initializer at index {missing_parameter} for node {name}",
        lambda n: n.missing_parameter,
        parser=True,
        needs="The weights and bias must be constants",
    ),
    at_most_four_axes("Conv ConvTranspose"),
)

_CONV = (
    Rule(
        "Conv",
        "Weight tensor size should match with proto kernel_shape",
        _kernel_misfits,
    ),
    Rule(
        "Conv",
        "Stride must be the same along both horizontal and vertical dimensions",
        lambda n: len(set(n.window.strides)) > 1,
        name="conv_unequal_strides",
    ),
    Rule(
        "Conv",
        "Kernel size 3x3 with stride 3 is not supported in AM62A and AM67A",
        lambda n: _form(n) == (3, 3, 3),
        name="conv_3x3_stride_3",
        socs=NARROW_MMA,
    ),
    Rule(
        "Conv",
        "Kernel size greater than 7 with stride 2 is not supported",
        lambda n: min(n.window.kernel) > 7 and n.window.strides[0] == 2,
    ),
    Rule(
        "Conv",
        "Depthwise convolution layer is either not supported "
        "or doesn't have optimized implementation available.",
        lambda n: is_depthwise(n.node) and _form(n) not in _DEPTHWISE_9,
        until="10.0",
        needs="A depthwise kernel must be 3x3 with stride 1 or 2, or 5x5 or 7x7 with stride 1",
    ),
    Rule(
        "Conv",
        "Depthwise convolution layer with Kernel {kernel} and Stride {strides} is not supported",
        lambda n: _looks_depthwise(n) and _form(n) not in _DEPTHWISE,
        since="10.0",
        needs="A depthwise kernel must be 3x3, 5x5 or 7x7 with stride 1 or 2, or 1x1 or 1x3 with stride 1",
    ),
    # The bit width is not set yet when nodes are first checked, so the halved limit strikes only later.
    Rule(
        "Conv",
        _WIDE_PAD_9,
        lambda n: _pad_exceeds_mma(n, 8),
        name="depthwise_pad",
        until="10.0",
        needs="A depthwise pad along the width must not exceed the SoC's MMA width",
    ),
    Rule(
        "Conv",
        _WIDE_PAD_9,
        lambda n: _pad_exceeds_mma(n, 16),
        name="depthwise_pad",
        until="10.0",
        bits=(16,),
        fatal=True,
        needs="A depthwise pad along the width must not exceed half the SoC's MMA width",
    ),
    Rule(
        "Conv",
        _WIDE_PAD,
        lambda n: _pad_exceeds_mma(n, 8),
        name="depthwise_pad",
        since="10.0",
        needs="A depthwise pad along the width must not exceed the SoC's MMA width",
    ),
    Rule(
        "Conv",
        _WIDE_PAD,
        lambda n: _pad_exceeds_mma(n, 16),
        Source.LOG,
        name="depthwise_pad",
        since="10.0",
        bits=(16,),
        fatal=True,
        needs="A depthwise pad along the width must not exceed half the SoC's MMA width",
    ),
    Rule(
        "Conv",
        "Padding greater than input width is not supported for AM62A and AM67A",
        lambda n: not is_depthwise(n.node) and _pad_exceeds_input(n),
        name="conv_pad_over_width",
        socs=NARROW_MMA,
    ),
    Rule(
        "Conv",
        _STRIDE_4,
        lambda n: _has_lone_stride_4(n) and not _is_patch_embedding(n),
        until="10.0",
        needs="Stride 4 needs an 11x11 kernel, or a 4x4 patch embedding",
    ),
    # TI gives only the total of its Conv tests on 11_00_00_00. These rules reach it exactly.
    Rule(
        "Conv",
        _STRIDE_4,
        lambda n: _has_lone_stride_4(n) and (any(n.window.pads) or not _is_patch_embedding(n)),
        Source.INFERRED,
        since="10.0",
        until="11.2",
        needs="Stride 4 needs an 11x11 kernel, or a 4x4 patch embedding",
    ),
    Rule(
        "Conv",
        _STRIDE_4,
        lambda n: _has_lone_stride_4(n) and not _tiles_its_input(n),
        since="11.2",
        needs="Stride 4 needs an 11x11 kernel, or a 4x4 patch embedding",
    ),
    Rule(
        "Conv",
        "Layer parameter combination has undergone limited validation: "
        "Kernel {kernel} Stride {strides} dilation {dilations}",
        lambda n: not (_is_validated(n) or _is_patch_embedding(n) or is_depthwise(n.node)),
        name="conv_kernel",
        until="10.0",
        needs="The kernel must be square with a side of 1, 2, 3, 5 or 7 and stride 1 or 2; a row or "
        "column of 3, 5 or 7 with stride 1; or a square patch as large as the stride. A dilation "
        "needs stride 1",
    ),
    # Between the two, TI's total of offloaded Conv tests shows that the list was not enforced.
    Rule(
        "Conv",
        "Kernel size ({kernel}) with stride ({strides}) is not supported",
        lambda n: not (_is_validated(n) or _tiles_its_input(n)),
        name="conv_kernel",
        since="11.2",
        needs="The kernel must be square with a side of 1, 2, 3, 5 or 7 and stride 1 or 2; a row or "
        "column of 3, 5 or 7 with stride 1; or a square patch as large as the stride. A dilation "
        "needs stride 1",
    ),
    Rule(
        "Conv",
        "Input width less than MAX(Pad Left, Pad Right) is not supported",
        _pad_exceeds_input,
        Source.DOCS,
        name="conv_pad_over_width",
        since="10.0",
        until="11.2",
    ),
    Rule(
        "Conv",
        "Input width less than MAX(Pad Left, Pad Right) is not supported for AM62A and AM67A",
        _pad_exceeds_input,
        name="conv_pad_over_width",
        since="11.2",
        socs=NARROW_MMA,
    ),
    Rule("DeformConv", "DeformConv is only supported for 3x3s1 filter", lambda n: _form(n) != (3, 3, 1)),
    Rule(
        "DeformConv",
        "Unable to copy initializer at index 2 for node {name}",
        lambda n: len(n.node.inputs) == 5 and (n.node.inputs[3] is None or 3 in n.variables),
        since="11.2",
        parser=True,
        needs="A node with a mask must have a constant bias",
    ),
)

_CONV_TRANSPOSE = (
    Rule(
        "ConvTranspose",
        "output_shape attribute value should not include dimensions for batch size and channels",
        lambda n: len(n.attribute("output_shape", ())) > 2,
        since="11.0",
    ),
    Rule(
        "ConvTranspose",
        "Weight tensor size should match with proto kernel_shape",
        lambda n: n.attribute("kernel_shape") != n.input_shape(1)[2:],
        since="11.2",
        needs="`kernel_shape` must be stated, and match the weights",
    ),
    Rule(
        "ConvTranspose",
        "[TIDL_Deconv2DLayer] {name} is not supported.",
        lambda n: _deconv_is_not(n, (2, 2, 0), (3, 2, 1), (4, 2, 1)),
        name="deconv_geometry",
        until="10.0",
        needs="The stride must be 2, and the kernel 2x2 with no pads, or 3x3 or 4x4 with pads of 1",
    ),
    Rule(
        "ConvTranspose",
        _DECONV_KERNEL,
        lambda n: _deconv_is_not(n, (2, 2, 0), (3, 2, 1), (4, 2, 1)),
        Source.MEASURED,
        name="deconv_geometry",
        since="10.0",
        until="11_00_06_00",
        needs="The stride must be 2, and the kernel 2x2 with no pads, or 3x3 or 4x4 with pads of 1",
    ),
    Rule(
        "ConvTranspose",
        "Only 4x4 and 2x2 kernels with 2x2 stride are supported",
        lambda n: _deconv_is_not(n, (2, 2, 0), (4, 2, 1)),
        Source.DOCS,
        name="deconv_geometry",
        since="11_00_06_00",
        until="11.2",
        needs="The stride must be 2, and the kernel 2x2 with no pads or 4x4 with pads of 1",
    ),
    Rule(
        "ConvTranspose",
        _DECONV_KERNEL,
        lambda n: _deconv_is_not(n, (2, 2, 0), (3, 2, None), (4, 2, 1), (5, 4, 1)),
        name="deconv_geometry",
        since="11.2",
        misses_config_files=True,
        needs="At stride 2 the kernel must be 2x2 with no pads, 3x3, or 4x4 with pads of 1. At stride 4"
        " it must be 5x5 with pads of 1",
    ),
    Rule(
        "ConvTranspose",
        "Only one group is supported",
        lambda n: n.window.group > 1,
        Source.DOCS,
        since="11_00_06_00",
        until="11.2",
    ),
    Rule(
        "ConvTranspose",
        "16-bit Deconvolution is not suppported on AM62A and AM67A",
        lambda n: True,
        name="deconv_16_bit",
        since="9.0",
        socs=NARROW_MMA,
        bits=(16,),
        needs="It is not offloaded",
    ),
    Rule("ConvTranspose", "Only default dilations values (1,1) are supported", _is_dilated, since="11.2"),
)

RULES = (*_SHARED, *_CONV, *_CONV_TRANSPOSE)
