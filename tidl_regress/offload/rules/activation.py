"""Activations, normalisations, recurrent layers and conversions of type."""

import onnx_ir as ir

from tidl_regress.graphs.tensors import is_map
from tidl_regress.offload.layer import C, H, Layer, W, aligned, busy_axes
from tidl_regress.offload.rule import Rule, Source

_TABLE_LOOKUPS = "Tanh HardSigmoid Elu"
_RECURRENT = "LSTM GRU RNN"
_CAST_PLACE = "Only supported at the terminal nodes (Input/Output) of the network"
_UNCASTABLE = {ir.DataType.FLOAT16, ir.DataType.BFLOAT16, ir.DataType.DOUBLE, ir.DataType.STRING}


def _excludes_zero(clip: Layer) -> bool:
    return any(low > 0 for low in clip.values(1, "min")) or any(high <= 0 for high in clip.values(2, "max"))


def _slope_is_not_per_channel(prelu: Layer) -> bool:
    slope = aligned(prelu.input_shape(1))
    return busy_axes(slope) > 0 and not (busy_axes(slope) == 1 and slope[C] == aligned(prelu.shape)[C] > 1)


def _parameters_misfit(norm: Layer) -> bool:
    channels = norm.shape[1:2] or (1,)
    return any(norm.input_shape(index) != channels for index in range(1, len(norm.node.inputs)))


def _reads_unfit_input(cast: Layer) -> bool:
    unfit = {ir.DataType.INT8, ir.DataType.INT16, ir.DataType.UINT16}
    return any(x is not None and x.is_graph_input() and x.dtype in unfit for x in cast.node.inputs)


def _is_terminal(cast: Layer) -> bool:
    source = cast.node.inputs[0]
    return (source is not None and source.is_graph_input()) or cast.node.outputs[0].is_graph_output()


RULES = (
    Rule(
        _TABLE_LOOKUPS,
        "This activation type is not supported now !!!",
        lambda n: True,
        name="table_lookup",
        until="10.0",
        socs=("am62a",),
        needs="It is not offloaded",
    ),
    Rule(
        _TABLE_LOOKUPS,
        "This activation type is not supported for >8bit input/output data type !!",
        lambda n: True,
        name="table_lookup",
        until="10.0",
        bits=(16,),
        needs="It is not offloaded",
    ),
    Rule("Clip", "Only min <= 0 and max > 0 is supported", _excludes_zero, Source.MEASURED),
    Rule("PRelu", "PRelu does not support variable slope", lambda n: 1 in n.variables),
    Rule(
        "PRelu",
        "PRelu slope should be same or broadcast-able to input channel dimension",
        _slope_is_not_per_channel,
        since="11.2",
        misses_config_files=True,
    ),
    # Before 9.1 only a flat input is supported, but that is not checked (TIDL-2593).
    # 9.2 complains of another axis, and accepts the node all the same.
    # A missing axis is read as the last one, even in the opsets whose default is 1.
    Rule(
        "Softmax",
        "Only softmax along width axis is supported",
        lambda n: n.axis(W) != W,
        Source.DOCS,
        name="softmax_axis",
        since="9.1",
        lapsed=("9.2", "10.0"),
        until="11.0",
    ),
    Rule(
        "Softmax",
        "Only softmax along width and height axis is supported",
        lambda n: n.axis(W) not in {H, W} and not (n.setup.checks_after_optimising and is_map(n.shape)),
        Source.MEASURED,
        name="softmax_axis",
        since="11.0",
    ),
    Rule(
        "BatchNormalization",
        "Unable to find initializer at index {missing_parameter} for node {name}",
        lambda n: n.missing_parameter,
        since="11.2",
        parser=True,
        needs="The scale, bias, mean and variance must be constants",
    ),
    Rule(
        "BatchNormalization",
        "Training mode in ONNX is not supported by TIDL_RT",
        lambda n: n.attribute("training_mode"),
        since="9.2",
    ),
    Rule(
        "BatchNormalization",
        "Scale, Bias, input_mean and input_var should be constant 1-D tensor "
        "of size same as input channel dimension",
        lambda n: len(n.constants) != 4 or (n.shape and _parameters_misfit(n)),
    ),
    Rule(
        "InstanceNormalization",
        "Unable to copy initializer at index {missing_parameter} for node {name}",
        lambda n: n.missing_parameter,
        parser=True,
        needs="The scale and bias must be constants",
    ),
    Rule("InstanceNormalization", "Number of variable input dimensions must be >= 3", lambda n: n.rank < 3),
    Rule(
        "InstanceNormalization",
        "Scale and Bias should be 1-D tensor of size same as input channel dimension",
        _parameters_misfit,
    ),
    Rule(
        "LayerNormalization",
        "Cannot read initializer tensor : LayerNormalization Scale Input",
        lambda n: n.missing_parameter == 1,
        parser=True,
        needs="The scale must be a constant",
    ),
    Rule("LayerNormalization", "The bias must be a constant", lambda n: n.missing_parameter, parser=True),
    Rule(
        "LayerNormalization",
        "Only supported across the width axis",
        lambda n: n.axis(W) != W,
        Source.MEASURED,
    ),
    Rule(
        "LayerNormalization",
        "Unsupported shape for scale and bias, "
        "Expected a singleton dimension along all axes except the width axis",
        lambda n: any(busy_axes(n.input_shape(index)) > 1 for index in n.constants if index),
        since="11.2",
    ),
    Rule(
        "GroupNormalization",
        "Number of variable inputs should be 1",
        lambda n: len(n.variables) > 1,
        Source.DOCS,
    ),
    Rule(
        _RECURRENT,
        "W, R, B and sequence_lens input should be constant",
        lambda n: n.variables.keys() & {1, 2, 3, 4},
        Source.DOCS,
    ),
    Rule(
        _RECURRENT, "clip attribute is not supported", lambda n: n.attribute("clip") is not None, Source.DOCS
    ),
    Rule(_RECURRENT, "Only default layout = 0 is supported", lambda n: n.attribute("layout"), Source.DOCS),
    Rule("Attention", "Causal attention is not supported", lambda n: n.attribute("is_causal"), Source.DOCS),
    Rule(
        "Attention",
        "past_key, past_value and nonpad_kv_seqlen is not supported",
        lambda n: any(n.node.inputs[4:]),
        Source.DOCS,
    ),
    Rule("Cast", _CAST_PLACE, lambda n: not _is_terminal(n), since="10.0", until="11_02_16_00"),
    Rule(
        "Cast",
        _CAST_PLACE,
        lambda n: not n.setup.advanced("add_data_convert_ops"),
        since="10.0",
        until="11_02_16_00",
        fatal=True,
        needs="`advanced_options:add_data_convert_ops` must be on",
    ),
    Rule(
        "Cast",
        "Only FLOAT, UINT8, INT32 and INT64 inputs supported for ONNX runtime",
        _reads_unfit_input,
        since="11.2",
        until="11_02_16_00",
        fatal=True,
    ),
    Rule(
        "Cast CastLike",
        "Only bool, float32 and signed/unsigned 8/16/32/64-bit integers "
        "are supported as cast destination types",
        lambda n: n.node.outputs[0].dtype in _UNCASTABLE,
        Source.DOCS,
        since="11_02_16_00",
    ),
    Rule(
        "QuantizeLinear DequantizeLinear",
        "Unable to find initializer at index 1 for node {name}",
        lambda n: 1 in n.variables,
        needs="The scale must be a constant",
    ),
    Rule(
        "QuantizeLinear",
        "Only default axis = 1 is supported",
        lambda n: n.attribute("axis", 1) != 1,
        Source.MEASURED,
        since="10.0",
    ),
    Rule(
        "DequantizeLinear",
        "Only default axis = 1 is supported",
        lambda n: n.variables and n.attribute("axis", 1) != 1,
        Source.MEASURED,
        since="10.0",
        until="11.2",
    ),
    Rule(
        "QuantizeLinear",
        "QuantizeLinear is only supported for prequantized models",
        lambda n: not n.setup.advanced("prequantized_model"),
        Source.MEASURED,
        name="prequantized_only",
        fatal=True,
        needs="`advanced_options:prequantized_model` must be on",
    ),
    Rule(
        "DequantizeLinear",
        "DeQuantizeLinear is only supported for prequantized models",
        lambda n: not n.setup.advanced("prequantized_model"),
        Source.MEASURED,
        name="prequantized_only",
        fatal=True,
        needs="`advanced_options:prequantized_model` must be on",
    ),
)
