"""The options of the commands that run models. They mean what they do in `pytest --sdk`."""

from pathlib import Path
from typing import Annotated, Any

import typer


def _option(flag: str, metavar: str | None, text: str) -> Any:
    return typer.Option(flag, metavar=metavar, help=text, show_default=False)


Socs = Annotated[list[str] | None, _option("--soc", "SOCS", "One SoC, several, or all.")]
BackendName = Annotated[
    str, _option("--backend", "NAME", "tidl, arm, embedded or auto (default: tidl if any tools are set up).")
]
Flows = Annotated[list[str] | None, _option("--flow", "FLOWS", "onnxrt (default), tidlrt or both.")]
FlowName = Annotated[str, _option("--flow", "FLOW", "onnxrt (default), or tidlrt for config files.")]
Board = Annotated[
    str | None, _option("--board", "USER@HOST", "After host emulation, also run on this board, over ssh.")
]
Timeout = Annotated[
    float | None, _option("--timeout", "SECONDS", "For each compile and each inference (default: 600).")
]
MaxSeconds = Annotated[float | None, _option("--max-seconds", "SECONDS", "Stop searching after this long.")]
ToolsPython = Annotated[
    Path | None, _option("--tools-python", "PATH", "The Python with TI's wheel, for TIDL_TOOLS_PATH.")
]
NoPlanner = Annotated[
    bool, _option("--no-planner", None, "The tools are a source build, which has no memory planner.")
]
Parent = Annotated[
    str | None, _option("--parent", "RELEASE", "The parent of a release that is not in the table.")
]
NoCache = Annotated[bool, _option("--no-cache", None, "Run everything again.")]

WithSweep = Annotated[
    bool, _option("--sweep", None, "Run the pinned generated models, and only the cases that are named.")
]
SweepOperators = Annotated[
    list[str] | None, _option("--ops", "OPERATORS", "Only the sweep's models with one of these.")
]
SweepSeconds = Annotated[
    float | None, _option("--max-seconds", "SECONDS", "Start no more of the sweep after this long.")
]

Models = Annotated[list[Path] | None, _option("--model", "FILE", "An ONNX model of your own.")]
Inputs = Annotated[
    list[Path] | None,
    _option("--inputs", "FILE", "The model's inputs as .npz (default: seeded random ones)."),
]
Shapes = Annotated[
    list[str] | None, _option("--shape", "NAME=SIZES", "Fix a dynamic input, as in x=1,3,224,224.")
]
Bits = Annotated[int | None, _option("--bits", "N", "8 (default), 16 or 32.")]
CompileOptions = Annotated[
    list[str] | None, _option("--option", "KEY=VALUE", "A compile option, under TI's name.")
]
Optimiser = Annotated[bool, _option("--optimiser", None, "Turn ONNX Runtime's graph optimiser on.")]
Limit = Annotated[
    float | None, _option("--limit", "ERROR", "The largest error that passes (default: by bit width).")
]
Jobs = Annotated[
    int | None,
    typer.Option(
        "--jobs", "-j", min=1, metavar="N", help="Runs at one time (default: a core each, at most 4)."
    ),
]
