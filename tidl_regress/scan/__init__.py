"""Finds the known issues in a user's model, and rewrites it to avoid them. docs/scan.md is the manual."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path

import onnx

from tidl_regress.backends.tidl.installs import Registry
from tidl_regress.catalog import Catalog
from tidl_regress.catalog.remembered import packaged_catalog
from tidl_regress.errors import UserError
from tidl_regress.garbage import LARGE_SCAN, rare_collection
from tidl_regress.graphs.shapes import Shapes
from tidl_regress.options import FOLDER_OPTIONS, Config, Options, OptionValue
from tidl_regress.scan.gate import Gate
from tidl_regress.scan.network import Network
from tidl_regress.scan.result import AppliedRewrite, Finding, Fix, Level, Scan
from tidl_regress.scan.scanner import Scanner
from tidl_regress.targets import find_target
from tidl_regress.targets.names import entries, with_unlisted

__all__ = ["AppliedRewrite", "Finding", "Fix", "Level", "Scan", "fix", "scan"]

Model = Path | str | onnx.ModelProto
GivenOptions = Options | Mapping[str, OptionValue | Path] | None


@rare_collection(LARGE_SCAN)
def scan(
    model: Model,
    sdk: str,
    soc: str,
    *,
    options: GivenOptions = None,
    shapes: Shapes | None = None,
    ignore: str | Iterable[str] = (),
    catalog: Catalog | None = None,
    max_arm_nodes: int | None = None,
    max_subgraphs: int | None = None,
) -> Scan:
    """The known issues that a model meets on a target, and its predicted offload. Raises UserError."""
    scanner = _scanner(sdk, soc, options, ignore, catalog, Gate(max_arm_nodes, max_subgraphs))
    return scanner.scan(_network(model, shapes))


def fix(
    model: Model,
    output: Path | str,
    sdk: str,
    soc: str,
    *,
    inexact: bool = False,
    run: bool = True,
    inputs: Path | str | None = None,
    options: GivenOptions = None,
    shapes: Shapes | None = None,
    ignore: str | Iterable[str] = (),
    catalog: Catalog | None = None,
    max_arm_nodes: int | None = None,
    max_subgraphs: int | None = None,
) -> Fix:
    """Writes the rewritten model to `output`, and runs it if tools are set up. Raises UserError."""
    from tidl_regress.scan.confirmation import RunRequest
    from tidl_regress.scan.repair import repair  # A scan does without the rewrites, which are slow to load.

    scanner = _scanner(sdk, soc, options, ignore, catalog, Gate(max_arm_nodes, max_subgraphs))
    request = RunRequest(Path(inputs) if inputs else None) if run else None
    return repair(_network(model, shapes), Path(output), scanner, inexact=inexact, run=request)


def _network(model: Model, shapes: Shapes | None) -> Network:
    if not isinstance(model, onnx.ModelProto | str | os.PathLike):
        raise UserError(f"A model is a path or an onnx.ModelProto, not {type(model).__name__}.")
    return Network.read(model if isinstance(model, onnx.ModelProto) else Path(model), shapes or {})


def _scanner(
    sdk: str,
    soc: str,
    options: GivenOptions,
    ignore: str | Iterable[str],
    catalog: Catalog | None,
    gate: Gate,
) -> Scanner:
    target = find_target(sdk, soc, with_unlisted([sdk], Registry.load().releases()))
    if not isinstance(options, Options):
        # A whole `compile_options` also says where files lie, which changes no result.
        given = {name: value for name, value in (options or {}).items() if name not in FOLDER_OPTIONS}
        options = Options({name: str(v) if isinstance(v, Path) else v for name, v in given.items()})
    accepted = entries([ignore] if isinstance(ignore, str) else list(ignore))
    return Scanner(Config(target, options), catalog or packaged_catalog(), accepted, gate)
