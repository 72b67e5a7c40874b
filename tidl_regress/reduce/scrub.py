"""Takes private names and paths out of text that is to be posted."""

import re
import socket
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import onnx

from tidl_regress.graphs.wiring import all_graphs
from tidl_regress.logs.signature import without_colour
from tidl_regress.reduce.backend_check import names_in_logs, names_pattern
from tidl_regress.text import printable

_EVERYDAY = {"data", "graph", "input", "model", "onnx", "output", "root", "shape", "tensor", "user"}
_PATH = re.compile(r"(?<![\w.~+@%/-])(?:[\w.~+@%-]*/)+[\w.~+@%-]+")
_SOURCE_FILE = re.compile(r"[\w-]+\.(?:c|cc|cpp|h|hpp)")
_ADDRESS = re.compile(r"(?<![\w.-])[\w.-]+@[\w.-]+|\b[1-9]\d{0,2}(?:\.(?:0|[1-9]\d{0,2})){3}\b")


class Scrubber:
    """The log is that of the private toy. But a check may print anything, and the tools print paths."""

    def __init__(
        self, original: onnx.ModelProto, toy: onnx.ModelProto, paths: Iterable[Path], board: str
    ) -> None:
        paths = [*paths, Path.home(), Path.cwd()]
        whole = {
            str(form) for path in paths for form in (path.absolute(), path.resolve(), path.absolute().parent)
        }
        self._paths = re.compile(
            "|".join(
                rf"{re.escape(path)}(?![\w.-])[^\s'\"]*" for path in sorted(whole - {"/"}, key=len)[::-1]
            )
            or "(?!)"
        )
        words = {Path.home().name, socket.gethostname(), *board.split("@"), *(path.stem for path in paths)}
        words |= names_in_logs(original) | _notes(original)
        harmless = (
            _EVERYDAY | names_in_logs(toy) | _notes(toy) | {node.op_type for node in original.graph.node}
        )
        harmless |= {entry.name for node in original.graph.node for entry in node.attribute}
        self._names = names_pattern(
            word for word in words - harmless if len(word) > 2 and not word.replace(".", "").isdecimal()
        )

    def __call__(self, text: str) -> str:
        text = self._names.sub("<name>", self._paths.sub("<path>", without_colour(text)))
        text = _ADDRESS.sub("<address>", _PATH.sub(_without_folders, text))
        return "\n".join(map(printable, text.expandtabs().splitlines()))


def _without_folders(path: re.Match[str]) -> str:
    """Where in the vendor's source a message comes from is worth keeping."""
    last = path[0].rpartition("/")[2]
    if re.fullmatch(r"[\d./]+", path[0]):
        return path[0]
    return f"<path>/{last}" if _SOURCE_FILE.fullmatch(last) else "<path>"


def _notes(model: onnx.ModelProto) -> set[str]:
    graphs = list(all_graphs(model.graph))
    parts: list[Any] = [model, *graphs, *(node for graph in graphs for node in graph.node)]
    texts = [model.producer_name, model.domain, *(part.doc_string for part in parts)]
    texts += [entry.value for part in parts for entry in part.metadata_props]
    attributes = [entry for graph in graphs for node in graph.node for entry in node.attribute]
    tensors = [
        *(entry.t for entry in attributes),
        *(tensor for graph in graphs for tensor in graph.initializer),
    ]
    held = [text for entry in attributes for text in (entry.s, *entry.strings)]
    held += [text for tensor in tensors for text in tensor.string_data]
    texts += [text.decode(errors="replace") for text in held]
    return {line.strip() for text in texts if isinstance(text, str) for line in text.splitlines()}
