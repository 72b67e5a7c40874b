"""The two 16-bit lists of a model: what they cost, and a search for the cheapest that lose little enough."""

from collections.abc import Iterator
from functools import cache, lru_cache
from typing import NamedTuple

import onnx_ir as ir

from tidl_regress.backends.embedded.calibration import style_of
from tidl_regress.backends.embedded.formats import Style
from tidl_regress.backends.embedded.storage import Fusion, fusions
from tidl_regress.backends.embedded.widths import WIDE_OUTPUTS, WIDE_WEIGHTS, Widths
from tidl_regress.catalog import Catalog
from tidl_regress.diagnose.compiled import Compiled
from tidl_regress.diagnose.losses import Losses
from tidl_regress.graphs.products import macs_of
from tidl_regress.graphs.view import view
from tidl_regress.harness.noise import on_c7x
from tidl_regress.offload.layer import Setup
from tidl_regress.options import Config, Options

CANDIDATES = 12
"""At each step, so many of the layers that still lose the most are tried."""
COST_OF_NO_MACS = 0.1
"""What any 16-bit layer costs besides its MACs, as a share of the mean layer's."""


class Lists(NamedTuple):
    outputs: frozenset[str] = frozenset()
    weights: frozenset[str] = frozenset()

    def plus(self, other: "Lists") -> "Lists":
        return Lists(self.outputs | other.outputs, self.weights | other.weights)

    def less(self, other: "Lists") -> "Lists":
        return Lists(self.outputs - other.outputs, self.weights - other.weights)


def with_every_wide_tensor(compiled: Compiled, options: Options, graph: ir.Graph) -> Options:
    """Triggers read only the list, and TIDL also widens some neighbours of what is listed."""
    assert compiled.run.placement
    setup = Setup.of(Config(compiled.target, options))
    layers = fusions(graph, setup, on_c7x(compiled.subject.job.model, compiled.run.placement))
    widths = Widths.of(layers, setup)
    wide = [str(x.name) for layer in layers for x in layer.outputs if widths.of_tensor(x) > options.bits]
    return options.updated({WIDE_OUTPUTS: ",".join(wide)}) if wide else options


class MixedPrecision:
    """Of a compiled model, under these options. The lists that they already hold are kept."""

    def __init__(self, compiled: Compiled, options: Options, catalog: Catalog) -> None:
        assert compiled.run.placement
        model, self._config = compiled.subject.job.model, Config(compiled.target, options)
        self._setup, graph = Setup.of(self._config), view(model).graph
        self._fusions = fusions(graph, self._setup, on_c7x(model, compiled.run.placement))
        self._by_name = {str(value.name): fusion for fusion in self._fusions for value in fusion.outputs}
        # TIDL ignores a name that none of its layers has, and its lists have no way to quote a comma.
        self.names = [x.tensor for x in compiled.layers if x.tensor in self._by_name and "," not in x.tensor]
        self._macs = {each: sum(macs_of(layer.node) or 0 for layer in each.layers) for each in self._fusions}
        self._fragile = [*self._failing_between_widths(catalog)]
        self._widths = lru_cache(4 * CANDIDATES)(
            lambda lists: Widths(self._fusions, self._setup, *self._in_order(lists))
        )
        self._given = self._widths(Lists())
        # Every search walks the same path, and only stops elsewhere.
        self._step = cache(self._with_the_best_buy)

    def options(self, lists: Lists) -> dict[str, str]:
        named = zip((WIDE_OUTPUTS, WIDE_WEIGHTS), self._in_order(lists), lists, strict=True)
        return {option: ",".join(names) for option, names, added in named if added}

    def share_of_macs(self, lists: Lists) -> float:
        """Those of the C7x that run at 16 bits."""
        return sum(map(self._macs.__getitem__, self._wide(lists))) / (sum(self._macs.values()) or 1)

    def made_safe(self, lists: Lists) -> Lists:
        """With both sides of each layer that a known case gets wrong between two widths."""
        widths = self._widths(lists)
        sides = {v.name for x in self._fragile if widths.is_changed_by(x) for v in (*x.inputs, *x.outputs)}
        more = frozenset(name for name in self.names if name in sides) - lists.outputs
        return self.made_safe(lists.plus(Lists(more))) if more else lists

    def cheapest(self, losses: Losses, share: float) -> Lists | None:
        """That leave this share of the loss. It adds the best buy until they do, then drops what it can."""
        lists = Lists()
        aim = share * self._lost(losses, lists)
        while self._lost(losses, lists) > aim:
            if (more := self._step(losses, lists)) is None:
                return None
            lists = more
        entries = [Lists(outputs=frozenset([name])) for name in self.names if name in lists.outputs]
        entries += [Lists(weights=frozenset([name])) for name in self.names if name in lists.weights]
        for entry in sorted(entries, key=self._cost, reverse=True):
            fewer = self.made_safe(lists.less(entry))
            if self._lost(losses, fewer) <= aim and self._cost(fewer) <= self._cost(lists):
                lists = fewer
        return lists

    def _with_the_best_buy(self, losses: Losses, lists: Lists) -> Lists | None:
        lost, cost = self._lost(losses, lists), self._cost(lists)

        def worth(offer: Lists) -> float:
            return (lost - self._lost(losses, offer)) / max(self._cost(offer) - cost, 1e-4)

        offers = (self.made_safe(lists.plus(move)) for move in self._moves(losses, lists))
        return max(offers, key=worth, default=None)

    def _moves(self, losses: Losses, lists: Lists) -> Iterator[Lists]:
        left, widths = self._left(losses, lists), self._widths(lists)
        narrow = [x for x in self.names if left.get(x) and widths.of_tensor(self._by_name[x].outputs[0]) == 8]
        for name in sorted(narrow, key=lambda name: -left[name])[:CANDIDATES]:
            yield Lists(outputs=frozenset([name]))
            # Other layers gain little from the second list, and some go wrong in it.
            if self._by_name[name].kind == "Conv" and widths.of_arithmetic(self._by_name[name]) == 8:
                yield Lists(weights=frozenset([name]))

    def _lost(self, losses: Losses, lists: Lists) -> float:
        """Stands for the error of the whole."""
        return sum(self._left(losses, lists).values())

    def _left(self, losses: Losses, lists: Lists) -> dict[str, float]:
        """What each layer still loses."""
        widths, given, left = self._widths(lists), self._given, dict(losses.as_seen)
        is_symmetric = style_of(self._setup) is not Style.ASYMMETRIC
        for name in left:
            if (fusion := self._by_name.get(name)) is None:
                continue
            if widths.of_tensor(fusion.outputs[0]) > given.of_tensor(fusion.outputs[0]):
                left[name] = losses.if_wide[name]
            elif widths.of_arithmetic(fusion) > given.of_arithmetic(fusion):
                truncates = is_symmetric or widths.rules_out_zero_points(fusion)
                left[name] = (losses.if_truncated if truncates else losses.if_rounded)[name]
        return left

    def _cost(self, lists: Lists) -> float:
        return self.share_of_macs(lists) + COST_OF_NO_MACS * len(self._wide(lists)) / len(self._fusions)

    def _wide(self, lists: Lists) -> list[Fusion]:
        widths = self._widths(lists)
        return [fusion for fusion in self._fusions if widths.of_arithmetic(fusion) == 16]

    def _in_order(self, lists: Lists) -> list[list[str]]:
        return [
            [*dict.fromkeys([*self._config.options.listed(option), *filter(added.__contains__, self.names)])]
            for option, added in zip((WIDE_OUTPUTS, WIDE_WEIGHTS), lists, strict=True)
        ]

    def _failing_between_widths(self, catalog: Catalog) -> Iterator[Fusion]:
        target, options = self._config.target, self._config.options
        pitfalls = [
            case
            for case in catalog.cases.values()
            if case.header.trigger == "exact"
            and any(WIDE_OUTPUTS in each.options_in(options.flow).tidl for each in case.variants)
        ]
        for fusion in self._fusions:
            alone = Config(target, options.updated({WIDE_OUTPUTS: str(fusion.outputs[0].name)}))
            if any(case.suspects([fusion.first.node], alone) for case in pitfalls):
                yield fusion
