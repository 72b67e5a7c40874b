"""Runs the benchmarks, each as `python -m benchmarks.NAME`. Exits 1 if one misses a target or fails."""

import argparse
import subprocess
import sys
from pathlib import Path

from benchmarks.figures import MISSED

# The option that each one needs, and its folder under that.
BENCHMARKS: dict[str, tuple[str, str] | None] = {
    "commands": None,
    "suite_cost": None,
    "growth": None,
    "trigger_growth": None,
    "scan_speed": ("models", ""),
    "fix_vs_ti_optimiser": ("networks", ""),
    "stage_cost": None,
    "explore_rediscovery": None,
    "reduce_vs_polygraphy": ("models", ""),
    "offload_agreement": ("reference", "truth"),
    "trigger_coverage": ("reference", "truth/operator_tests_11_00"),
    "output_agreement": ("reference", "truth/source_build_11_02_04"),
    "scan_accuracy": ("reference", "truth/source_build_11_02_04"),
    "signature_accuracy": ("reference", "reports"),
    "site_logs": ("reference", "reports"),
}


def run(name: str, given: argparse.Namespace) -> tuple[bool, list[str]]:
    """Whether all is well, and the lines of the summary."""
    command, remarks = [sys.executable, "-u", "-m", f"benchmarks.{name}"], []
    if needs := BENCHMARKS[name]:
        option, inside = needs
        if getattr(given, option) is None:
            return True, [f"SKIPPED, for want of --{option}"]
        command.append(str(getattr(given, option) / inside))
    if name == "reduce_vs_polygraphy" and given.polygraphy:
        command += ["--polygraphy", str(given.polygraphy)]
    elif name == "reduce_vs_polygraphy":
        remarks.append("its peer was SKIPPED, for want of --polygraphy")
    if name == "fix_vs_ti_optimiser" and given.ti_optimiser:
        command += ["--peer", str(given.ti_optimiser)]
    elif name == "fix_vs_ti_optimiser":
        remarks.append("its peer was SKIPPED, for want of --ti-optimiser")
    print(f"\n== {name}", flush=True)
    missed = []
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as child:
        for line in child.stdout or ():
            print(line, end="", flush=True)
            missed += [" ".join(line.split())] if line.rstrip().endswith(MISSED) else []
    ending = f"FAILED, with status {child.returncode}" if child.returncode else "no target missed"
    return not child.returncode, [*(missed or [ending]), *remarks]


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"All, if none: {', '.join(BENCHMARKS)}")
    parser.add_argument("--reference", type=Path, metavar="DIR", help="Holds truth/ and reports/")
    parser.add_argument("--models", type=Path, metavar="DIR", help="Filled by benchmarks.real_models")
    parser.add_argument("--polygraphy", type=Path, metavar="VENV", help="An environment that has Polygraphy")
    parser.add_argument("--networks", type=Path, metavar="DIR", help="ONNX files with fixed input shapes")
    parser.add_argument("--ti-optimiser", type=Path, metavar="PYTHON", help="One that has TI's optimiser")
    given = parser.parse_intermixed_args()
    if unknown := [name for name in given.names if name not in BENCHMARKS]:
        parser.error(f"no benchmark is named {unknown[0]}. Choose from: {', '.join(BENCHMARKS)}")
    results = {name: run(name, given) for name in given.names or BENCHMARKS}
    print("\n== Summary")
    for name, (_, lines) in results.items():
        for line in lines:
            print(f"{name:22}{line}")
    sys.exit(0 if all(is_well for is_well, _ in results.values()) else 1)


if __name__ == "__main__":
    main()
