"""The other ways to write each operator. `fix` tries them on the nodes that are predicted to stay on Arm.

The cheapest comes first. None asks which release it is for: the prediction judges the result.
"""

from collections.abc import Mapping

from tidl_regress.rewrites import (
    arithmetic,
    convolutions,
    elementwise,
    fixed_point,
    layouts,
    movement,
    norms,
    pooling,
    reductions,
    respelling,
    windows,
)
from tidl_regress.rewrites.base import Rewrite

_PICKS = (layouts.pick_by_slices, layouts.pick_by_matmul)
_EXTREMES = (reductions.extreme_along_height, reductions.extreme_by_pools)

_BY_OPERATORS: Mapping[str, tuple[Rewrite, ...]] = {
    "Conv": (
        windows.as_one_row,
        convolutions.drop_idle_taps,
        windows.halve_stride,
        windows.square_kernel,
        windows.split_kernel,
        convolutions.stride_by_pool,
        convolutions.ungroup,
    ),
    "ConvTranspose": (convolutions.deconv_as_4x4, windows.deconv_as_conv),
    "MaxPool": (windows.as_one_row, pooling.chain_max_pools),
    "AveragePool": (windows.as_one_row, windows.plane_by_matrices),
    "GlobalAveragePool": (pooling.average_rows_first, reductions.sum_by_matmul),
    "Resize Upsample": (layouts.expand_by_adding, pooling.resize_then_thin, windows.plane_by_matrices),
    "Gemm": (arithmetic.gemm_as_matmul,),
    "MatMul": (reductions.plain_matrices, arithmetic.matmul_as_gemm),
    "Einsum": (reductions.einsum_as_matmul,),
    "ReduceMean": (pooling.mean_as_pool, reductions.sum_by_matmul),
    "ReduceSum ReduceSumSquare ReduceL1 ReduceL2": (reductions.sum_by_matmul,),
    "ReduceMax ReduceMin GlobalMaxPool": _EXTREMES,
    "ArgMax ArgMin": (reductions.index_along_channels,),
    "LayerNormalization": (norms.normalise_rows, norms.spell_out_layer_norm),
    "InstanceNormalization GroupNormalization": (norms.normalise_rows,),
    "Softmax": (arithmetic.softmax_on_last_axis,),
    "HardSwish": (elementwise.gate_by_hard_sigmoid,),
    "HardSigmoid Tanh PRelu": (arithmetic.spell_out_activation,),
    "Gelu": (elementwise.spell_out_gelu,),
    "Erf": (elementwise.reorder_gelu,),
    "Abs Celu Neg Selu Softplus Softsign Swish": (elementwise.by_definition,),
    "Clip": (fixed_point.clip_by_comparing,),
    "Add Mul": (elementwise.fill_out_constant, pooling.resize_before_broadcast),
    "Sub": (elementwise.invert_constant, respelling.negate_then_add, arithmetic.add_negated),
    "Div": (elementwise.invert_constant, elementwise.divide_by_power),
    "Reciprocal": (elementwise.divide_by_power,),
    "Pow": (elementwise.power_by_products,),
    "Sum Mean": (elementwise.two_at_a_time,),
    "Max Min": (elementwise.two_at_a_time, elementwise.extreme_by_relu),
    "IsNaN": (elementwise.drop_nan_guard,),
    "Where": (elementwise.drop_nan_guard, elementwise.select_by_mask),
    "Identity Cast": (layouts.bypass,),
    "Reshape Flatten Squeeze Unsqueeze": (layouts.plain_reshape,),
    "Transpose DepthToSpace SpaceToDepth": (layouts.shuffle_by_transposes,),
    "Slice": (layouts.one_axis_at_a_time, movement.step_by_pool, *_PICKS, respelling.cut_as_rows),
    "Split": (respelling.cut_as_rows,),
    "Concat": (layouts.join_as_rows, layouts.join_in_turn),
    "Gather": _PICKS,
    "GatherElements GatherND": (layouts.as_plain_gather,),
    "Expand Tile": (layouts.plain_reshape, layouts.expand_by_adding, *_PICKS),
    "Pad": (movement.plain_pad, layouts.pad_by_concat, *_PICKS),
}

FORMS: Mapping[str, tuple[Rewrite, ...]] = {
    op_type: forms for names, forms in _BY_OPERATORS.items() for op_type in names.split()
}
