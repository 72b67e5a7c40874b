from tidl_regress.graphs import parse, weights
from tidl_regress.outcome import Flow

TWIN = {"norm": "BatchNormalization(x, scale, bias, bias, scale)"}
PARAMETERS = {"channels": [1, 4, 16]}


def toy(norm="InstanceNormalization(x, scale, bias)", channels=4):
    return parse(
        f"toy (float[1,{channels},8,8] x) => (y) {{ [norm] y = {norm} }}",
        opset=15,
        scale=weights(channels) / 4 + 1,
        bias=weights(channels, seed=1) / 4,
    )


def trigger(node, config):
    return config.options.flow is Flow.TIDLRT and config.bits < 32
