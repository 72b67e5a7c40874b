"""What an offload rule is."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import KW_ONLY, dataclass
from enum import StrEnum

from tidl_regress.offload.layer import Layer
from tidl_regress.targets import Release, Target

NARROW_MMA = ("am62a", "am67a")
"""The SoCs with the narrow matrix accelerator. The importer knows them by one device number."""


class Source(StrEnum):
    """Where a fact comes from, best first."""

    MEASURED = "TI's test results"
    IMPORTER = "TI's importer source"
    LOG = "a public log"
    DOCS = "TI's documentation"
    INFERRED = "inferred"


def within(release: Release, since: str | None, until: str | None) -> bool:
    """Each end is a code line or a release id; `until` is the first that is left out."""
    return (since is None or release.since(since)) and not (until and release.since(until))


@dataclass(frozen=True)
class Rule:
    operators: str
    """Separated by spaces; empty for a rule about every operator."""
    message: str
    """TI's words, where they are known. Fields in braces are filled in from the node."""
    refuses: Callable[[Layer], object]
    source: Source = Source.IMPORTER
    """The best source for any of its releases. It is carried from there to their neighbours."""
    _: KW_ONLY
    name: str = ""
    """What a case asks for it by. It is permanent, and all the wordings of one limit share it."""
    needs: str = ""
    """The condition in plain words, where the message does not give it."""
    since: str | None = None
    until: str | None = None
    lapsed: tuple[str, str] | None = None
    """A stretch between the two in which it was not checked, given like them."""
    socs: tuple[str, ...] = ()
    bits: tuple[int, ...] = ()
    parser: bool = False
    """Checked as the node is read. From 11.2, an operator's other rules spare a node of constants alone."""
    fatal: bool = False
    """Checked only after the graph is cut, so it fails the compile instead of moving the node to Arm."""
    misses_config_files: bool = False
    """That flow checks only the optimised graph, where this rule no longer applies."""

    def is_in(self, release: Release) -> bool:
        return within(release, self.since, self.until) and not (self.lapsed and within(release, *self.lapsed))

    def holds_for(self, target: Target, bits: int) -> bool:
        return (
            self.is_in(target.release)
            and (not self.socs or target.soc.name in self.socs)
            and (not self.bits or bits in self.bits)
        )

    def spares(self, layer: Layer) -> bool:
        """The importer takes a node without a variable input for one of its own making, and trusts it."""
        if layer.variables or self.parser or self.fatal or not self.operators:
            return False
        return within(layer.setup.release, "11.2", "11_02_16_00" if layer.node.op_type == "Slice" else None)

    @property
    def scope(self) -> str:
        """Its releases, SoCs and bit widths, for a reader."""
        ends = (self.since, *(self.lapsed or ()), self.until)
        stretches = [_stretch(since, until) for since, until in zip(ends[::2], ends[1::2], strict=True)]
        parts = [", and ".join(stretches), ", ".join(self.socs) or "every SoC"]
        if self.bits:
            parts.append(f"{' or '.join(map(str, self.bits))} bits")
        return "; ".join(parts)


def stopping(rules: Iterable[Rule], layer: Layer) -> Iterator[Rule]:
    """Those that the node breaks, in their order."""
    return (rule for rule in rules if rule.refuses(layer) and not rule.spares(layer))


def _stretch(since: str | None, until: str | None) -> str:
    ends = [f"{word} {end}" for word, end in (("from", since), ("before", until)) if end]
    return " to ".join(ends) or "every release"
