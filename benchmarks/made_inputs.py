"""Seeded inputs of any size, written into the working folder."""

import random
import shutil
from collections.abc import Iterator
from dataclasses import replace
from itertools import cycle, islice
from pathlib import Path

import onnx

from tidl_regress.catalog import load_catalog
from tidl_regress.graphs import parse, weights
from tidl_regress.outcome import Kind, Outcome, Placement, Stage
from tidl_regress.results.report import Result, RunReport, Seen

SDK, SOC = "11_00_07_00", "am68a"
TARGET = f"--sdk {SDK} --soc {SOC}"
CHECK = "--check '! grep -q ConvTranspose {}'"
"""For `reduce`: it fails on a long network, and takes next to no time."""

_ACCEPTED = ("Conv<pads=[1,1,1,1]>({a}, w)", "Relu({a})", "Add({a}, {b})", "Mul({a}, {b})")


def long_network(nodes: int) -> str:
    """Blocks of five nodes. Every hundredth has a grouped ConvTranspose and a node that stays on Arm."""
    blocks = []
    for i in range(nodes // 5):
        rare = f"u{i} = ConvTranspose<group=8, kernel_shape=[2,2], strides=[2,2]>(b{i}, up)"
        rare += f" c{i} = MaxPool<kernel_shape=[6,6], strides=[2,2], pads=[2,2,2,2]>(u{i})"
        usual = f"u{i} = Sigmoid(b{i}) c{i} = Mul(u{i}, b{i})"
        blocks.append(f"a{i} = Conv<kernel_shape=[3,3], pads=[1,1,1,1]>(x{i}, w) b{i} = Relu(a{i})")
        blocks.append(f"{usual if i % 100 else rare} x{i + 1} = Add(c{i}, x0)")
    text = f"long (float[1,8,16,16] x0) => (x{nodes // 5}) {{ {' '.join(blocks)} }}"
    onnx.save(parse(text, w=weights(8, 8, 3, 3) / 2, up=weights(8, 1, 2, 2)), path := f"long_{nodes}.onnx")
    return path


def tangled_network(nodes: int) -> str:
    """Each node reads recent tensors and 30% are refused, so there are many groups to merge."""
    rng, names, lines = random.Random(0), ["x"], []
    for index in range(nodes):
        node = "Acosh({a})" if rng.random() < 0.3 else rng.choice(_ACCEPTED)
        lines.append(f"t{index} = " + node.format(a=rng.choice(names[-3:]), b=rng.choice(names[-9:])))
        names.append(f"t{index}")
    text = f"net (float[1,8,16,16] x) => ({names[-1]}) {{ {' '.join(lines)} }}"
    onnx.save(parse(text, w=weights(8, 8, 3, 3)), path := f"tangled_{nodes}.onnx")
    return path


def more_cases(total: int) -> str:
    """A folder of copies of the packaged cases, to make `total` in all.

    Their names keep a case's copies far apart, or a run would remember one's results for the next.
    """
    cases, folder = load_catalog().cases.values(), Path(f"cases_{total}")
    folder.mkdir()
    for number, case in enumerate(islice(cycle(cases), total - len(cases))):
        shutil.copytree(case.folder, folder / f"zz{number:04}_{case.id}")
    return str(folder)


def log(size: int, line_end: str = "\n") -> str:
    """About `size` bytes of a compile's chatter, and then a crash."""
    path = Path(f"{size}_{ord(line_end)}.log")
    with path.open("w") as file:
        file.writelines(line.replace("\n", line_end) for line in _log_lines(size))
    return str(path)


def saved_reports(results: int) -> str:
    """The options that name two made-up reports. One result in twenty gets worse."""
    right = Outcome(Kind.OK, Stage.HOST, error=0.001, limit=0.05, placement=Placement((("a", "b"),)))
    wrong = replace(right, kind=Kind.WRONG_OUTPUT, error=0.5)
    options = []
    for role, sdk in {"baseline": "11_02_04_00", "candidate": "11_02_13_00"}.items():
        shared = {"sdk": sdk, "soc": SOC, "backend": "tidl", "basis": "observed", "fingerprint": sdk}
        shared |= {"verdict": "PASS", "reason": "made up", "twin": Seen(outcome=right, digest="twin")}
        outcomes = [wrong if role == "candidate" and at % 20 == 0 else right for at in range(results)]
        RunReport.of(
            Result(case=f"made_up_{at}", digest=str(at), outcome=outcome, **shared)
            for at, outcome in enumerate(outcomes)
        ).write(path := Path(f"{role}_{results}.json"))
        options.append(f"--{role} {path}")
    return " ".join(options)


def _log_lines(size: int) -> Iterator[str]:
    rng = random.Random(size)
    while size > 0:
        op, number = rng.choice(["Conv", "Relu", "Add", "MaxPool"]), rng.randrange(10**6)
        line = rng.choice(
            [
                f"\x1b[32mSupported TIDL layer type ---  {op:>12} -- /model/layer{number}/{op}\x1b[0m\n",
                f"{number}, {op}, 3, 1, /model/layer{number}/{op}_output_0, /model/next{number}/out\n",
                f"  {number / 1000:.6f} s:  VX_ZONE_INIT:[tivxInit:185] Initialization Done !!!\n",
                f"Alg Init for Layer # - {number:6}\nTIDL_RT_OVX: input_sizes[0] = {number}, padL = 0\n",
            ]
        )
        size -= len(line)
        yield line
    yield "*** buffer overflow detected ***: python terminated\n"
