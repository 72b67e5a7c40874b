"""The first release that offloads each operator by itself."""

from collections.abc import Mapping
from dataclasses import dataclass

from tidl_regress.offload.rule import Source


@dataclass(frozen=True)
class Support:
    since: str
    """A code line or a release id."""
    source: Source


_FIRST_OFFLOADED = {
    Support("8.2", Source.DOCS): """Add ArgMax AveragePool BatchNormalization Clip Concat Conv ConvTranspose
        DepthToSpace Elu Flatten Gemm GlobalAveragePool LeakyRelu MaxPool Mul PRelu Pad Relu
        Reshape Resize Sigmoid Softmax Split Upsample""",
    # A report has these on Arm with the tools of 8.2, which 8.3 shares. The documentation of 8.6 lists them.
    Support("8.4", Source.INFERRED): "HardSigmoid Tanh",
    Support("9.0", Source.LOG): "Transpose",
    # A log of 9.0 refuses one for its axes and not for its type.
    Support("9.0", Source.INFERRED): "Slice",
    Support("9.1", Source.DOCS): "DequantizeLinear Gather MatMul QuantizeLinear ScatterND",
    Support("9.2", Source.IMPORTER): "Div ReduceMax ScatterElements Squeeze Sub Sum",
    Support("10.0", Source.DOCS): "Cast GridSample LayerNormalization ReduceMin",
    Support("10.1", Source.DOCS): "Abs Asin Asinh Exp Floor HardSwish Log Mish Pow Sin Sqrt TopK",
    Support("11.0", Source.MEASURED): "Erf InstanceNormalization SpaceToDepth Unsqueeze",
    Support("11.0", Source.DOCS): "DeformConv",
    # The documentation lists Max from 10.1, but 11_00_00_00 refuses it by type.
    Support("11_00_06_00", Source.DOCS): "Acos Atan Cos Cosh Max Neg Sinh Tan",
    Support("11.2", Source.IMPORTER): "ArgMin Expand Min ReduceMean ReduceSum Swish",
    Support("11_02_12_00", Source.IMPORTER): """And Ceil Celu Equal GRU Greater GreaterOrEqual
        GroupNormalization IsInf IsNaN LSTM Less LessOrEqual Mod Not Or RMSNormalization RNN Round Selu Sign
        Softplus Softsign Tile Where Xor""",
    # From an importer that is later than 11_02_12_00. Which release it belongs to is not known.
    Support("11_02_16_00", Source.INFERRED): """Attention CastLike GatherElements GatherND NonZero Shape
        SimplifiedLayerNormalization Size SkipSimplifiedLayerNormalization""",
}
OPERATORS: Mapping[str, Support] = dict(
    sorted((name, support) for support, names in _FIRST_OFFLOADED.items() for name in names.split())
)

UNCHECKED_SINCE = {"Cast": "9.0", **dict.fromkeys(("Erf", "Identity", "Pow", "ReduceMean", "Sqrt"), "9.2")}
"""Until 10.0 these are accepted anywhere, in the hope that they fold into their neighbours afterwards."""
