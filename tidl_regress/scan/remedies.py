"""A case's ways out: its rewrite, and compile options that are ready to paste."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

from tidl_regress.catalog import Case
from tidl_regress.catalog.header import NODES, Symptom
from tidl_regress.errors import UserError
from tidl_regress.graphs.precision import accuracy_level
from tidl_regress.options import Config, Options, OptionValue
from tidl_regress.outcome import Flow
from tidl_regress.rewrites import Rewrite
from tidl_regress.scan.result import Finding, Level, Scan
from tidl_regress.scan.scanner import is_about_optimiser

_DENY = "deny_list"
CALIBRATION = "calibration"
"""Stands in for a case's id, beside the option that every model gains from at 16 bits."""
_WHOLE_RANGE = ("accuracy_level", 2)
"""Other levels average the frames' extremes. What then saturates is far more than 16 bits round away."""
_ITERATIONS, _ENOUGH_ITERATIONS = "advanced_options:calibration_iterations", 10
"""The fewest that TI recommends. A run takes fewer by default, since they are most of its time."""
OPTIMISER_OFF = (
    "session_options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL"
)


def rewrite_of(case: Case) -> Rewrite | None:
    found = getattr(case.code, "rewrite", None)
    if found is None or isinstance(found, Rewrite):
        return found
    raise UserError(
        f"{case.folder / 'model.py'}: `rewrite` must be a function marked with @rewrite(exact=...)"
    )


def options_for(scan: Scan) -> dict[str, dict[str, OptionValue]]:
    """By case, the advised first. A deny list keeps the user's entries, and those of the cases before it."""
    options = scan.config.options
    found: dict[str, dict[str, OptionValue]] = {}
    if _saturates_needlessly(scan.config):
        found[CALIBRATION] = dict([_WHOLE_RANGE])
    for finding in sorted(scan.findings, key=lambda each: not is_advised(each, scan)):
        wanted = dict(_filled_in(finding, options))
        denials = {name: value for name, value in wanted.items() if name.startswith(_DENY)}
        is_new = any(str(options.tidl.get(name)) != str(value) for name, value in wanted.items())
        is_known = _WHOLE_RANGE not in wanted.items() or _has_whole_range(scan.config)
        if is_new and is_known and (not denials or _can_deny(scan.config)):
            found[finding.case.id] = wanted
            options = options.updated(denials)
    return found


def advised_options(scan: Scan) -> dict[str, OptionValue]:
    advised = replace(scan, findings=tuple(found for found in scan.findings if is_advised(found, scan)))
    return all_options(advised)


def all_options(scan: Scan) -> dict[str, OptionValue]:
    return {name: value for wanted in options_for(scan).values() for name, value in wanted.items()}


def avoided_by_option(scan: Scan) -> set[str]:
    """The cases whose way out is an option that costs no offload."""
    return {case for case, wanted in options_for(scan).items() if not any(_DENY in name for name in wanted)}


def longer_calibration(config: Config) -> dict[str, OptionValue]:
    """Against a loss at 16 bits, where steady offsets are much of the error. At 8 it is seldom enough."""
    is_short = config.bits == 16 and int(config.options.tidl[_ITERATIONS]) < _ENOUGH_ITERATIONS
    return {_ITERATIONS: _ENOUGH_ITERATIONS} if is_short else {}


def is_advised(finding: Finding, scan: Scan) -> bool:
    """A mere possibility is not worth a loss of offload, or a change to how the user compiles."""
    ends_compile = finding.symptom is Symptom.COMPILE_ERROR and scan.compile_errors.keys() >= {*finding.nodes}
    is_free = not any(
        name.startswith(_DENY) or name in scan.config.options.tidl or value == NODES
        for name, value in finding.case.header.workaround.items()
    )
    # No release lifts a limit of fixed point itself.
    is_inherent = (finding.case.header.kind, finding.symptom) == ("limit", Symptom.ACCURACY_LOSS)
    return finding.level is Level.LIKELY or ends_compile or is_free or is_inherent


def lines_to_paste(scan: Scan) -> dict[str, list[str]]:
    """Python for the script that compiles the model, by case."""
    lines = {case: as_python(wanted) for case, wanted in options_for(scan).items()}
    return lines | {
        found.case.id: [OPTIMISER_OFF] for found in scan.findings if is_about_optimiser(found.case)
    }


def as_python(options: Mapping[str, OptionValue]) -> list[str]:
    return [f"compile_options[{name!a}] = {value!a}" for name, value in options.items()]


def _saturates_needlessly(config: Config) -> bool:
    is_calibrated = config.options.listed("advanced_options:prequantized_model") != ["1"]
    return config.bits == 16 and is_calibrated and accuracy_level(config) < 2 and _has_whole_range(config)


def _has_whole_range(config: Config) -> bool:
    """TI's manual first names it there. A level that a release lacks ends the compile."""
    return config.options.flow is Flow.ONNXRT and config.release.since("11_00_06_00")


def _can_deny(config: Config) -> bool:
    """The config-file flow has no Arm to fall back on, and the lists by name and type came with 8.5."""
    return config.options.flow is Flow.ONNXRT and config.release.since("8.5")


def _filled_in(finding: Finding, options: Options) -> Iterator[tuple[str, OptionValue]]:
    for name, value in finding.case.header.workaround.items():
        if value != NODES and not name.startswith(_DENY):
            yield name, value
            continue
        added = finding.nodes if value == NODES else Options({name: value}).listed(name)
        # TI's lists have no way to quote a comma.
        if not any("," in entry for entry in added):
            yield name, ",".join(dict.fromkeys([*options.listed(name), *added]))
