import onnx
from onnx.helper import get_attribute_value

from tidl_regress.graphs import floats, ints, parse, weights
from tidl_regress.graphs.cpu import run_on_cpu, seeded_inputs
from tidl_regress.reduce import Candidate, reduce_model
from tidl_regress.reduce.sketch import stated_shapes


def network():
    """A stem, a residual block, three branches, a decoder and a classifier."""
    return parse(
        """acme_detector (float[1,3,16,16] camera_in) => (acme_mask, acme_logits) {
            stem_conv = Conv<kernel_shape=[3,3], pads=[1,1,1,1], dilations=[1,1]>(camera_in, stem_w, stem_b)
            stem_pad = Pad(stem_conv, stem_pads)
            stem_pool = MaxPool<kernel_shape=[3,3], strides=[2,2]>(stem_pad)
            block_dw = Conv<kernel_shape=[3,3], pads=[1,1,1,1], group=24>(stem_pool, block_w)
            block_bn = BatchNormalization(block_dw, bn_scale, bn_bias, bn_mean, bn_var)
            block_relu = Relu(block_bn)
            block_sum = Add(block_relu, stem_pool)
            left_conv = Conv<kernel_shape=[1,1]>(block_sum, left_w)
            right_pool = AveragePool<kernel_shape=[3,3], pads=[1,1,1,1]>(block_sum)
            right_gain = Mul(right_pool, secret_gain)
            neck_cat = Concat<axis=1>(left_conv, right_gain, block_sum)
            decoder_up = ConvTranspose<kernel_shape=[2,2], strides=[2,2], group=4>(neck_cat, decoder_w)
            acme_mask = Sigmoid(decoder_up)
            head_pool = GlobalAveragePool(neck_cat)
            head_flat = Reshape(head_pool, head_shape)
            acme_logits = Gemm<transB=1>(head_flat, head_w, head_b)
        }""",
        stem_w=weights(24, 3, 3, 3, seed=91),
        stem_b=weights(24, seed=92) / 10,
        stem_pads=ints(0, 0, 1, 1, 0, 0, 1, 1),
        block_w=weights(24, 1, 3, 3, seed=93),
        bn_scale=weights(24, seed=94),
        bn_bias=weights(24, seed=95),
        bn_mean=weights(24, seed=96),
        bn_var=weights(24, seed=97) + 2,
        left_w=weights(8, 24, 1, 1, seed=98),
        secret_gain=floats(0.73125),
        decoder_w=weights(56, 2, 2, 2, seed=99),
        head_shape=ints(1, 56),
        head_w=weights(10, 56, seed=100),
        head_b=weights(10, seed=101),
    )


def as_toy(model):
    inputs = seeded_inputs(model, count=2)
    return Candidate(model, inputs, run_on_cpu(model, inputs))


def reduced(predicate, model=None, *arguments, **settings):
    return reduce_model(
        as_toy(model or network()),
        lambda toy: predicate(toy.model),
        *arguments,
        sees_inputs=False,
        **settings,
    )


def ops(model):
    return [node.op_type for node in model.graph.node]


def spelt(node):
    return {entry.name: get_attribute_value(entry) for entry in node.attribute}


def has(*wanted):
    return lambda model: set(wanted) <= set(ops(model))


def input_shapes(model, op):
    shapes = stated_shapes(model)
    return [shapes[node.input[0]] for node in model.graph.node if node.op_type == op]


def saved(folder, model=None, name="acme net.onnx"):
    onnx.save(model or network(), folder / name)
    return folder / name
