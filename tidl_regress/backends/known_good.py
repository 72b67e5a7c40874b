"""The job that tools and boards must get right before they are trusted with another."""

from tidl_regress.graphs import parse, weights
from tidl_regress.graphs.cpu import seeded_inputs
from tidl_regress.job import Job
from tidl_regress.options import Options
from tidl_regress.outcome import Flow


def known_good_job(flow: Flow = Flow.ONNXRT) -> Job:
    """A convolution and its activation, which every release offloads on every SoC."""
    model = parse(
        """good (float[1,8,16,16] x) => (y) {
            conv = Conv<kernel_shape=[3,3], pads=[1,1,1,1], strides=[1,1], dilations=[1,1], group=1>(x, w, b)
            y = Relu(conv)
        }""",
        w=weights(8, 8, 3, 3),
        b=weights(8) / 10,
    )
    return Job(model, seeded_inputs(model), Options(flow=flow))
