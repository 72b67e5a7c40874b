"""The options of `pytest --sdk` and `tidl-regress run`."""

from pathlib import Path
from typing import Any

OPTIONS: dict[str, dict[str, Any]] = {
    "--sdk": {
        "action": "append",
        "metavar": "RELEASES",
        "help": "run the cases on these releases, such as 11_00_07_00,11.2",
    },
    "--soc": {
        "action": "append",
        "metavar": "SOCS",
        "help": "one SoC, several, or all (default: all that apply)",
    },
    "--backend": {
        "metavar": "NAME",
        "help": "tidl, arm, embedded or auto (default: tidl if any tools are set up)",
    },
    "--flow": {"action": "append", "metavar": "FLOWS", "help": "onnxrt (default), tidlrt or both"},
    "--board": {"metavar": "USER@HOST", "help": "after host emulation, also run on this board, over ssh"},
    "--cases": {"action": "append", "type": Path, "metavar": "DIR", "help": "add a folder of private cases"},
    "--timeout": {
        "type": float,
        "metavar": "SECONDS",
        "help": "for each compile and each inference (default: 600)",
    },
    "--report": {"type": Path, "metavar": "FILE", "help": "write the results as JSON"},
    "--strict-fixes": {"action": "store_true", "help": "fail on FIXED, NOT_REPRODUCED and MOVED_TO_ARM"},
    "--no-cache": {"action": "store_true", "help": "run everything again"},
    "--tools-python": {
        "type": Path,
        "metavar": "PATH",
        "help": "the Python with TI's wheel, for TIDL_TOOLS_PATH",
    },
    "--no-planner": {
        "action": "store_true",
        "help": "TIDL_TOOLS_PATH holds a source build, which has no memory planner",
    },
    "--parent": {"metavar": "RELEASE", "help": "the parent of a release that is not in the table"},
    "--sweep": {
        "action": "store_true",
        "help": "run the pinned generated models, and only the cases that are named",
    },
    "--ops": {
        "action": "append",
        "metavar": "OPERATORS",
        "help": "only the sweep's models with one of these",
    },
    "--max-seconds": {"type": float, "metavar": "N", "help": "start no more of the sweep after this long"},
    "--model": {
        "action": "append",
        "type": Path,
        "metavar": "FILE",
        "help": "run your own ONNX model, and only the cases that are named",
    },
    "--inputs": {
        "action": "append",
        "type": Path,
        "metavar": "FILE",
        "help": "the model's inputs as .npz (default: seeded random ones)",
    },
    "--shape": {"action": "append", "metavar": "NAME=SIZES", "help": "fix a dynamic input: x=1,3,224,224"},
    "--bits": {"type": int, "metavar": "N", "help": "for the model: 8 (default), 16 or 32"},
    "--option": {"action": "append", "metavar": "KEY=VALUE", "help": "a compile option for the model"},
    "--optimiser": {"action": "store_true", "help": "turn ONNX Runtime's optimiser on for the model"},
    "--limit": {"type": float, "metavar": "ERROR", "help": "the model's largest error that passes"},
}

USAGE = "\n".join(
    [
        "Usage: tidl-regress run --sdk RELEASES [OPTIONS] [CASE]...\n",
        *(f"  {flag + ' ' + each.get('metavar', ''):<22}{each['help']}" for flag, each in OPTIONS.items()),
        "\npytest's own options work too, such as -k, -x, -n, -v and --junitxml.",
    ]
)
