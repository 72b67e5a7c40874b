"""Times each command on an everyday input, beside a process that only imports onnx.

Those on the arm backend install stock ONNX Runtime first, which is not timed.
"""

from collections.abc import Iterator
from pathlib import Path

from benchmarks import made_inputs, timing
from benchmarks.figures import Figure, main, ratio
from benchmarks.made_inputs import SDK, TARGET
from tidl_regress.backends.arm import stock_runtime
from tidl_regress.files import cache_home
from tidl_regress.targets import RELEASES

OLD, NEW = "11_02_07_00", "11_02_13_00"
ON_ARM = "--soc am68a --backend arm --no-cache"


def figures() -> Iterator[Figure]:
    model, toy, log = made_inputs.long_network(100), made_inputs.long_network(5), made_inputs.log(20_000)
    for release in OLD, NEW:
        stock_runtime(RELEASES[release].runtime)
    Path("ours").mkdir()
    floor = timing.python("-c", "import onnx")
    yield Figure("import onnx", floor)

    def timed(what: str, line: str, *, clear: str = "", at_most: float | None = None) -> Figure:
        cost = timing.command(line, clear=clear)
        return ratio(f"{what:34}{cost}", cost.seconds / floor.seconds, "import onnx", at_most=at_most)

    yield timed("--help", "--help")
    yield timed("triage, 20 kB", f"triage {log}", at_most=1)
    yield timed("triage, with no index yet", f"triage {log}", clear=str(cache_home() / "triage"))
    yield timed("tools which", "tools which --sdk 10.1 --soc am62a")
    yield timed("cases", "cases")
    yield timed("cases --soc all", "cases --soc all")
    yield timed("the same, with an empty cache", "cases --soc all", clear=str(cache_home() / "cases"))
    yield timed("scan, 100 nodes", scan := f"scan {model} {TARGET}")
    yield timed("the same, with an empty cache", scan, clear=str(cache_home() / "cases"))
    yield timed("fix, 100 nodes", f"fix {model} -o fixed.onnx {TARGET}")
    yield timed("run --model, 100 nodes", f"run --model {model} {TARGET}")
    yield timed("reduce, 100 nodes", f"reduce {model} -o out/toy.onnx {made_inputs.CHECK}", clear="out")
    yield timed("new --from, 5 nodes", f"new made --from {toy} --cases ours", clear="ours/made")
    yield timed("check, one case", "check grouped_deconv")
    yield timed("run, one case", f"run grouped_deconv {TARGET}")
    yield timed("explore, one case", f"explore depthwise_wide_pad --sdk {SDK} --soc am67a")
    yield timed("qualify, on arm", f"qualify --baseline {OLD} --candidate {NEW} {ON_ARM} --report run.json")
    yield timed("bisect, on arm", f"bisect ort_pad_maxpool_wrong --good 11_00_07_00 --bad {NEW} {ON_ARM}")
    Path("recorded").mkdir()
    yield timed("record", "record run.json --cases recorded")


if __name__ == "__main__":
    main(figures)
