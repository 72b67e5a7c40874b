"""Reads the keys of an import config file as compile options, for those who know only these names."""

from collections.abc import Mapping, Sequence

from tidl_regress.backends.tidl.import_config import AXES, CODES, KEYS
from tidl_regress.errors import UserError
from tidl_regress.options import KNOWN_OPTIONS, OptionValue

_OPTIONS = {key: name for name, key in KEYS.items()} | {
    "numFeatureBits": "tensor_bits",
    "numFrames": "advanced_options:calibration_frames",
}
_ABOUT_FILES = """executeNetworkCompiler graphVizTool inData inDataFormat inDataNamesList inDataNorm
    inElementType inFileFormat inMean inQuantFactor inResizeType inScale inZeroPoint inputNetFile modelType
    outDataNamesList outElementType outputNetFile outputParamsFile perfSimConfig perfSimTool postProcType
    rawDataInElementType resizeHeight resizeWidth tidlStatsTool writeTraceLevel"""
ABOUT_FILES = frozenset(_ABOUT_FILES.split())
"""Keys that say where the files are, and how the data in them is encoded."""


def as_options(typed: Mapping[str, OptionValue]) -> dict[str, OptionValue]:
    """Each config key under the name that the runtimes have for it. Other names stay as they are."""
    options = {name: value for name, value in typed.items() if name not in _OPTIONS}
    for key, value in typed.items():
        if key in AXES or key in ABOUT_FILES:
            raise UserError(f"{key} is set from the model and its inputs here; only `scan` takes it.")
        if key in CODES:
            meanings = {str(code): int(meaning) for meaning, code in CODES[key].items()}
            if str(value) not in meanings:
                raise UserError(f"{key}={value} is not one that is understood here: {', '.join(meanings)}.")
            value = meanings[str(value)]
        if (name := _OPTIONS.get(key)) and options.setdefault(name, value) != value:
            # Weights and features may differ in width, and the limits go by the wider.
            if name != "tensor_bits" or name in typed:
                raise UserError(f"{key}={value} and {name}={options[name]} disagree.")
            options[name] = max(options[name], value, key=lambda bits: str(bits).zfill(2))
    return options


def is_config_key(name: str) -> bool:
    return name not in KNOWN_OPTIONS and (name in _OPTIONS or name in AXES or name in ABOUT_FILES)


def input_sizes(typed: Mapping[str, OptionValue]) -> Sequence[Mapping[int, int]]:
    """For each input in turn, the sizes that the shape keys give it. The batch is axis 0, the width -1."""
    sizes: list[dict[int, int]] = []
    for key, axis in zip(AXES, (0, -5, -4, -3, -2, -1), strict=True):
        for place, size in enumerate(str(typed.get(key, "")).split()):
            if not (size.isascii() and size.isdigit() and 0 < int(size) < 2**31):
                raise UserError(f"{key} takes a size above 0 for each input, not {typed[key]!r}.")
            sizes += [{}] * (place == len(sizes))
            sizes[place][axis] = int(size)
    return sizes
