"""Finds the known issues in a user's model, and rewrites it to avoid them. docs/scan.md is the manual."""

from collections.abc import Iterable, Mapping
from pathlib import Path

from tidl_regress.backends.tidl.installs import Registry
from tidl_regress.catalog import Catalog, load_catalog
from tidl_regress.graphs.shapes import Shapes
from tidl_regress.options import Config, Options, OptionValue
from tidl_regress.scan.draft import AppliedRewrite
from tidl_regress.scan.network import Network
from tidl_regress.scan.repair import Fix, repair
from tidl_regress.scan.result import Finding, Level, Scan
from tidl_regress.scan.scanner import Scanner
from tidl_regress.targets import find_target
from tidl_regress.targets.names import entries, with_unlisted

__all__ = ["AppliedRewrite", "Finding", "Fix", "Level", "Scan", "fix", "scan"]


def scan(
    model: Path | str,
    sdk: str,
    soc: str,
    *,
    options: Options | Mapping[str, OptionValue] | None = None,
    shapes: Shapes | None = None,
    ignore: str | Iterable[str] = (),
    catalog: Catalog | None = None,
) -> Scan:
    """The known issues that a model meets on a target, and its predicted offload. Raises UserError."""
    return _scanner(sdk, soc, options, ignore, catalog).scan(Network.read(Path(model), shapes or {}))


def fix(
    model: Path | str,
    output: Path | str,
    sdk: str,
    soc: str,
    *,
    inexact: bool = False,
    options: Options | Mapping[str, OptionValue] | None = None,
    shapes: Shapes | None = None,
    ignore: str | Iterable[str] = (),
    catalog: Catalog | None = None,
) -> Fix:
    """Writes the model to `output` with the cases' rewrites applied and checked on CPU. Raises UserError."""
    scanner = _scanner(sdk, soc, options, ignore, catalog)
    return repair(Network.read(Path(model), shapes or {}), Path(output), scanner, inexact=inexact)


def _scanner(
    sdk: str,
    soc: str,
    options: Options | Mapping[str, OptionValue] | None,
    ignore: str | Iterable[str],
    catalog: Catalog | None,
) -> Scanner:
    target = find_target(sdk, soc, with_unlisted([sdk], Registry.load().releases()))
    settings = options if isinstance(options, Options) else Options(dict(options or {}))
    accepted = entries([ignore] if isinstance(ignore, str) else list(ignore))
    return Scanner(Config(target, settings), catalog or load_catalog(), accepted)
