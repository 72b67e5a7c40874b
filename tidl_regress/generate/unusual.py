"""Attributes that are all unlike, and unlike their defaults. A dropped or a swapped one then shows."""

from tidl_regress.generate.blocks import conv, one_of
from tidl_regress.generate.builder import Builder, Tensor
from tidl_regress.generate.recipe import BEFORE_19, BLOCKS, PLANES


def _between(g: Builder, low: float, high: float) -> float:
    return float(g.dice.uniform((), low, high))


@BLOCKS.of("unusual_activation", 32, PLANES, BEFORE_19)
def _unusual_activation(g: Builder, x: Tensor, _: str) -> Tensor:
    x = conv(g, x, 8) if g.dice.one_in(2) else x
    return one_of(
        g,
        lambda: g.node("HardSigmoid", x, alpha=_between(g, 0.05, 0.6), beta=_between(g, 0.05, 0.95)),
        lambda: g.node("LeakyRelu", x, alpha=_between(g, -0.5, 2)),
        lambda: g.node("Elu", x, alpha=_between(g, 0.2, 3)),
        lambda: g.node("Clip", x, _between(g, -1.5, 0.2), _between(g, 0.3, 1.5)),
    )


@BLOCKS.of("unusual_product", 12, (2,), BEFORE_19)
def _unusual_product(g: Builder, x: Tensor, _: str) -> Tensor:
    alpha, beta = (g.dice.pick(1.0, _between(g, 0.3, 3)) for _ in range(2))
    matrix = g.weights(x.shape[1], x.shape[1])  # square, so that it fits either way round
    return g.node("Gemm", x, matrix, g.gains(x.shape[1]), alpha=alpha, beta=beta, transB=g.dice.pick(0, 1))


@BLOCKS.of("lopsided_pad lopsided_window", 32, PLANES, BEFORE_19)
def _lopsided(g: Builder, x: Tensor, name: str) -> Tensor:
    """Padded otherwise on each side, by a Pad or by the window's own attribute."""
    x, pads = conv(g, x, 8), [g.dice.pick(0, 1) for _ in range(4)]
    if name == "lopsided_pad":
        x, pads = g.node("Pad", x, [0, 0, *pads[:2], 0, 0, *pads[2:]], 0.0), [0] * 4
    window = {"kernel_shape": [3, 3], "pads": pads, "strides": [g.dice.pick(1, 1, 2)] * 2}
    operator = g.dice.pick("Conv", "Conv", "Conv", "MaxPool", "AveragePool")
    return g.node(operator, x, *([g.weights(8, 8, 3, 3), g.bias(8)] if operator == "Conv" else []), **window)
