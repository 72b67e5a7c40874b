"""How far the two 16-bit lists reach: they also widen layers and tensors that they do not name."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence

import onnx_ir as ir

from tidl_regress.backends.embedded.kernels import TABLES
from tidl_regress.backends.embedded.storage import Fusion
from tidl_regress.offload.layer import Setup

WIDE_OUTPUTS = "advanced_options:output_feature_16bit_names_list"
WIDE_WEIGHTS = "advanced_options:params_16bit_names_list"

_TWO_WIDTHS = {
    *"Add AveragePool BatchNormalization Clip Conv Div Max Min Mul Relu Sub Sum".split(),  # noqa: SIM905
    *TABLES - {"Elu", "HardSigmoid", "LeakyRelu", "Sigmoid", "SiLU", "Tanh"},
}
"""These may read one width and write the other. Any other layer has one width on both sides."""


class Widths:
    def __init__(
        self, fusions: Sequence[Fusion], setup: Setup, outputs: Sequence[str], weights: Collection[str]
    ) -> None:
        """`outputs` and `weights` are the two lists."""
        self._bits, self._weights, listed = setup.bits, set(weights), set(outputs)
        self._wide = {
            value
            for fusion in fusions
            if fusion.is_named_in(listed) or (fusion.kind not in _TWO_WIDTHS and fusion.is_named_in(weights))
            for value in fusion.outputs
        }
        # Conversions were read only in 11.2. The pass that adds them misses the last name of the list.
        converted = set(_conversions(fusions, set(outputs[:-1]))) if setup.release.since("11.2") else set()
        known = 0
        while known < len(self._wide):
            known = len(self._wide)
            for fusion in fusions:
                has_one_width = fusion.kind not in _TWO_WIDTHS
                if self._reads_wide(fusion) or (has_one_width and self._writes_wide(fusion)):
                    self._wide.update(fusion.outputs if has_one_width else ())
                    self._wide.update(value for value in fusion.inputs if (value, fusion) not in converted)

    @classmethod
    def of(cls, fusions: Sequence[Fusion], setup: Setup) -> "Widths":
        return cls(fusions, setup, setup.options.listed(WIDE_OUTPUTS), setup.lists[WIDE_WEIGHTS])

    def of_tensor(self, value: ir.Value) -> int:
        return 16 if value in self._wide else self._bits

    def of_arithmetic(self, fusion: Fusion) -> int:
        """Its weights have as many bits, and it takes the time of that width."""
        is_wide = self._reads_wide(fusion) or self._writes_wide(fusion) or fusion.is_named_in(self._weights)
        return 16 if is_wide else self._bits

    def is_changed_by(self, fusion: Fusion) -> bool:
        return fusion.kind in _TWO_WIDTHS and self._reads_wide(fusion) != self._writes_wide(fusion)

    def rules_out_zero_points(self, fusion: Fusion) -> bool:
        """Between two widths, only a dense convolution has an asymmetric kernel."""
        is_dense = fusion.kind == "Conv" and fusion.first.attribute("group", 1) == 1
        return self.is_changed_by(fusion) and not is_dense

    def narrows(self, fusion: Fusion) -> bool:
        """Whether it computes at 16 bits and stores 8. A symmetric kernel then just drops the low byte."""
        return self.of_arithmetic(fusion) > self.of_tensor(fusion.outputs[0])

    def _reads_wide(self, fusion: Fusion) -> bool:
        return not self._wide.isdisjoint(fusion.inputs)

    def _writes_wide(self, fusion: Fusion) -> bool:
        return not self._wide.isdisjoint(fusion.outputs)


def _conversions(fusions: Sequence[Fusion], listed: Collection[str]) -> Iterator[tuple[ir.Value, Fusion]]:
    """The tensors that a new layer widens for one reader alone, so that their makers stay at 8 bits."""
    readers = Counter(value for fusion in fusions for value in set(fusion.inputs))
    has_one_width = {value for each in fusions if each.kind not in _TWO_WIDTHS for value in each.outputs}
    wide: set[ir.Value] = set()
    for fusion in fusions if listed else ():
        is_listed = fusion.is_named_in(listed)
        if is_listed and fusion.kind in _TWO_WIDTHS:
            wide.update(fusion.outputs)
        elif is_listed or not wide.isdisjoint(fusion.inputs):
            narrow = set(fusion.inputs) - wide
            yield from ((value, fusion) for value in narrow if readers[value] > 1 or value in has_one_width)
            wide.update(has_one_width.intersection(fusion.outputs))
