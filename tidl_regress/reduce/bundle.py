"""The folder to attach to a forum post."""

import io
import json
import platform
import zipfile
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
import onnx

from tidl_regress.backends.tidl.handover import provider_options
from tidl_regress.catalog.explain import NO_MATCH, Explanation
from tidl_regress.compare import Frames, measure
from tidl_regress.graphs.meanings import meanings
from tidl_regress.logs.failures import telling_lines
from tidl_regress.options import NAME_LISTS
from tidl_regress.outcome import Flow, Kind, Stage
from tidl_regress.reduce.backend_check import BackendCheck
from tidl_regress.reduce.failure import FailedCheck
from tidl_regress.reduce.reduction import Reduction
from tidl_regress.reduce.scrub import Scrubber
from tidl_regress.reduce.summary import operators, privacy, steadiness

LONGEST_LISTING = 40
"""Nodes. A longer graph is not spelt out in the post."""
OWN_FILES = ("log.txt", "measure.py", "options.json", "post.md", "repeat.py", "twin.onnx", "versions.txt")
"""No toy may be written under these names in the bundle's folder."""
_OWN_TEXT = (
    "advanced_options:network_name",
    "advanced_options:quant_params_proto_path",
    "object_detection:meta_layers_names_list",
)
"""Options whose values are the user's paths and titles."""


@dataclass(frozen=True)
class Bundle:
    reduction: Reduction
    failure: FailedCheck
    backend: BackendCheck | None
    """None where the check was a command."""
    timeout: float
    matches: Sequence[Explanation]
    scrub: Scrubber

    def files(self) -> dict[str, str | bytes]:
        twin = self.reduction.twin
        files: dict[str, str | bytes] = {
            "post.md": "\n\n".join(self._post()) + "\n",
            "options.json": json.dumps(self._setup(), indent=2) + "\n",
            "versions.txt": "".join(f"{name}: {value}\n" for name, value in self._versions().items()),
            "log.txt": self.scrub(self.failure.log) + "\n",
            "repeat.py": Path(__file__).with_name("repeat.py").read_text(),
            "measure.py": Path(measure.__file__).read_text(),
        }
        for name, toy in {"toy": self.reduction.toy, **({"twin": twin.toy} if twin else {})}.items():
            files[f"{name}.onnx"] = toy.model.SerializeToString()
            files[f"{name}.inputs.npz"] = as_npz(toy.inputs)
            files[f"{name}.expected.npz"] = as_npz(toy.reference)
        return files

    def _setup(self) -> dict[str, Any]:
        setup = {
            "failure": self.failure.what,
            "log_words": self._logged_words(),
            "timeout": self.timeout,
        }
        if not (self.backend and self.failure.outcome):
            return {"runs_on": "command", **setup}
        options, frames = self.backend.options_for(self.reduction.toy), len(self.reduction.toy.inputs)
        tidl = provider_options(options, self.backend.target.release, frames)
        tidl |= {name: "left_out" for name in _OWN_TEXT if name in tidl}
        on_arm = not self.backend.runner.backend.origin.has_c7x
        return {
            "runs_on": "arm" if on_arm else "tidl",
            **setup,
            "limit": self.failure.outcome.limit or self.backend.limit,
            "meanings": meanings(self.reduction.toy.model),
            "frames": frames,
            "optimiser": options.optimiser,
            "compile_options": {}
            if on_arm
            else {n: v for n, v in tidl.items() if v != "" or n not in NAME_LISTS},
        }

    def _logged_words(self) -> list[str]:
        """The script can wait only for what the tools print, and not for this program's own words."""
        outcome, is_predicted = (
            self.failure.outcome,
            self.backend and self.backend.runner.backend.origin.is_prediction,
        )
        if is_predicted or (outcome and outcome.kind is Kind.FALLBACK):
            return []
        said = "\n".join(
            line for line in self.failure.log.splitlines() if not line.startswith("[tidl-regress]")
        )
        lines = [line.split() for line in self.failure.words]
        logged = [words for words in lines if words and all(word in said for word in words)]
        return [" ".join(word for word in words if self.scrub(word) == word) for words in logged]

    def _versions(self) -> Mapping[str, str]:
        versions = {}
        if check := self.backend:
            tools = check.runner.tools(check.target, check.options_for(self.reduction.toy).flow)
            versions = {
                "TIDL tools release": check.target.release.id,
                "SoC": check.target.soc.name,
                "Backend": check.runner.backend.origin,
            }
            if not check.runner.backend.origin.is_prediction:
                versions["ONNX Runtime"] = tools.runtime
        model = self.reduction.toy.model
        opsets = ", ".join(f"{entry.domain or 'opset'} {entry.version}" for entry in model.opset_import)
        return versions | {
            "Model": f"IR {model.ir_version}, {opsets}",
            "Reference": f"ONNX Runtime {version('onnxruntime')} on the CPU, optimiser off",
            "Host": f"{platform.system()} {platform.machine()}",
            "tidl-regress": version("tidl-regress"),
        }

    def _post(self) -> Iterator[str]:
        reduction, setup = self.reduction, self._setup()
        where = f" on {self.backend.target}" if self.backend else ""
        yield f"# {operators(reduction.toy.model)}: {self.failure.what}{where}"
        yield f"The attached `toy.onnx` was reduced from a larger model. {self._how_it_is_known()}"
        lines = dict.fromkeys([self.scrub(str(self.failure)), *telling_lines(self.scrub(self.failure.log))])
        yield _block("\n".join(lines))
        yield f"{steadiness(reduction)} {privacy(reduction.disguise)}".strip()
        if reduction.twin:
            yield f"`twin.onnx` passes. It is the same model with {reduction.twin.change}."
        if len(reduction.toy.model.graph.node) <= LONGEST_LISTING:
            yield "## Model"
            yield _block(onnx.printer.to_text(_without_data(reduction.toy.model).graph))
        yield "## Versions and options"
        optimiser = {"Graph optimiser": "on" if setup["optimiser"] else "off"} if self.backend else {}
        facts = {**self._versions(), **optimiser, **setup.get("compile_options", {})}
        yield _block("\n".join(f"{name}: {value}" for name, value in facts.items()))
        yield "## To repeat it"
        yield from self._how_to_repeat(setup["runs_on"])
        yield "## Known issues in tidl-regress"
        yield "\n\n".join(map(str, self.matches)) or NO_MATCH

    def _how_it_is_known(self) -> str:
        if not self.backend:
            return "This was observed with a command of our own:"
        return self.backend.runner.backend.origin.scope

    def _how_to_repeat(self, runs_on: str) -> Iterator[str]:
        yield {
            "command": "Give the script a command that compiles and runs a model:",
            "arm": "In a Python that has that version of ONNX Runtime:",
            "tidl": "In the Python of that release, with `TIDL_TOOLS_PATH` and `LD_LIBRARY_PATH` set:",
        }[runs_on]
        yield _block("python3 repeat.py" + (" COMMAND {}" if runs_on == "command" else ""))
        if self.backend and self.failure.outcome:
            options = self.backend.options_for(self.reduction.toy)
            if options.flow is not Flow.ONNXRT or self.failure.outcome.stage is Stage.BOARD:
                yield (
                    "The script runs only the ONNX Runtime flow on the host. The failure was seen in the "
                    f"{options.flow} flow, at the {self.failure.outcome.stage} stage."
                )
            if left_out := [f"`{name}`" for name in _OWN_TEXT if name in options.tidl]:
                yield f"The values of {', '.join(left_out)} are private, and were left out of `options.json`."


def as_npz(frames: Frames) -> bytes:
    """As --inputs takes them. numpy.savez would stamp the time, and refuse a tensor that is named `file`."""
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for name in frames[0]:
            # Where a shape depends on the data, only the frames that are like the first can be stacked.
            stack = np.stack([frame[name] for frame in frames if frame[name].shape == frames[0][name].shape])
            with archive.open(zipfile.ZipInfo(f"{name}.npy"), "w", force_zip64=True) as entry:
                np.save(entry, stack.astype(str) if stack.dtype == object else stack, allow_pickle=False)
    return packed.getvalue()


def _without_data(model: onnx.ModelProto) -> onnx.ModelProto:
    """Weights are shown by their shape, and short lists such as pads in full."""
    graph, short = model.graph, []
    inputs = {value.name: value for value in graph.input}
    for tensor in graph.initializer:
        if np.prod(tensor.dims) <= 8:
            short.append(tensor)
            inputs.pop(tensor.name, None)
        else:
            inputs[tensor.name] = onnx.helper.make_tensor_value_info(
                tensor.name, tensor.data_type, tensor.dims
            )
    return onnx.ModelProto(
        graph=onnx.helper.make_graph(graph.node, "toy", [*inputs.values()], graph.output, short)
    )


def _block(text: str) -> str:
    """Indented, since no line of a log can end such a block."""
    return "\n".join(f"    {line}" for line in text.splitlines())
