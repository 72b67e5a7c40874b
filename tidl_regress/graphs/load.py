"""The one way in for users' models."""

import copy
import math
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import onnx
import onnx.inliner

from tidl_regress.compare import Array
from tidl_regress.errors import UserError
from tidl_regress.graphs.shapes import Shapes, sizes_of, unfixed_inputs, with_shapes
from tidl_regress.graphs.shapes import parse_shape as parse_shape
from tidl_regress.graphs.view import opset
from tidl_regress.graphs.weights_on_disk import LARGE_BYTES, read_without_weights
from tidl_regress.graphs.wiring import all_graphs, put_in_order, reads

GIB = 2**30
MAX_MODEL_BYTES = 2 * GIB
"""Protobuf's own limit. External data counts only for a model that is to be run."""
MAX_NODES = 200_000
MAX_TENSOR_BYTES = 8 * GIB
"""For the tensors that are alive at one time in a run."""

_OTHER_FORMATS = (
    (4, b"TFL3", "a TFLite model; convert it to ONNX first"),
    (4, b"ORTM", "in ONNX Runtime's own .ort format; give the .onnx file that it was made from"),
    (0, b"PK\x03\x04", "a zip archive or a PyTorch checkpoint; unpack it, or export it to ONNX"),
    (0, b"\x1f\x8b", "a gzip archive; unpack it first"),
    (0, b"BZh", "a bzip2 archive; unpack it first"),
    (0, b"\xfd7zXZ", "an xz archive; unpack it first"),
    (0, b"7z\xbc\xaf", "a 7z archive; unpack it first"),
    (257, b"ustar", "a tar archive; unpack it first"),
    (0, b"\x89HDF", "a Keras model; convert it to ONNX first"),
    (0, b"version https://git-lfs", "a Git LFS pointer; fetch the model with `git lfs pull`"),
)


def load_model(path: Path | str, shapes: Shapes | None = None, *, weights: bool = True) -> onnx.ModelProto:
    """A user's model, sorted, with `shapes` fixed and the other shapes inferred.

    With `weights` it is whole and ready to run: dynamic inputs and outsize tensors are refused.
    Without, it is only for looking at: large weights stay on disk, as external data with absolute paths.
    """
    with errors_about(path):
        model = with_shapes(read_model(Path(path)), shapes or {})
        return with_weights(model) if weights else model


@contextmanager
def errors_about(path: Path | str) -> Iterator[None]:
    """Puts the file's name before the errors of the steps below."""
    try:
        yield
    except UserError as error:
        raise UserError(f"{path}: {error}") from None
    except OSError as error:
        raise UserError(f"{error.filename or path}: {error.strerror}") from None
    except MemoryError:
        raise UserError(f"{path}: there is not enough free memory for it") from None


def read_model(path: Path) -> onnx.ModelProto:
    """The first step of `load_model`: the graph with the file's own shapes, and no large weights."""
    model = _parse(path)
    # Shape inference reads the small tensors, and the lists of integers.
    _read_in(
        [t for t in _find_external_data(model, path) if _length(t) <= LARGE_BYTES or _is_integer_list(t)]
    )
    return _checked(model)


def adopt_model(model: onnx.ModelProto) -> onnx.ModelProto:
    """`read_model` for one that is in memory, and stays as it is."""
    if not (model.ir_version and model.graph.output and model.opset_import):
        raise UserError("it lacks an IR version, an opset or an output")
    if _external(model):
        raise UserError("its external data is not loaded; give the path of its file instead")
    return _checked(copy.deepcopy(model))


def _checked(model: onnx.ModelProto) -> onnx.ModelProto:
    if model.functions:
        try:
            model = onnx.inliner.inline_local_functions(model)
        except (RuntimeError, onnx.checker.ValidationError) as error:
            raise UserError(f"its local functions cannot be inlined: {error}") from None
    if (count := len(model.graph.node)) > MAX_NODES:
        raise UserError(f"it has {count:,} nodes, and the limit is {MAX_NODES:,}")
    put_in_order(model.graph)
    _check_nodes(model)
    return model


def with_weights(model: onnx.ModelProto) -> onnx.ModelProto:
    """The last step of `load_model`: a copy that is ready to run."""
    if advice := unfixed_inputs(model):
        raise UserError(advice)
    check_memory(model)
    whole = copy.deepcopy(model)
    _read_in(_external(whole))
    return whole


def floats_on_disk(model: onnx.ModelProto) -> dict[str, Array]:
    """The data of the graph's own float32 initializers that `read_model` left there."""
    _check_total(_external(model))
    found = {}
    for tensor in model.graph.initializer:
        entries, count = _entries(tensor), math.prod(tensor.dims)
        is_on_disk = tensor.data_location == onnx.TensorProto.EXTERNAL
        if is_on_disk and tensor.data_type == onnx.TensorProto.FLOAT and _length(tensor) == 4 * count:
            data = np.fromfile(entries["location"], "<f4", count, offset=int(entries["offset"]))
            found[tensor.name] = data.reshape(tensor.dims)
    return found


def files_of(path: Path) -> set[Path]:
    """A model's own file, and those of its external data."""
    on_disk = _find_external_data(_parse(path), path)
    return {path, *(Path(_entries(tensor)["location"]) for tensor in on_disk)}


def check_memory(model: onnx.ModelProto) -> None:
    """Refuse a model whose run would need too much memory. Only known shapes count."""
    graph = model.graph
    sizes = {
        value.name: _bytes(value.type.tensor_type.elem_type, sizes_of(value) or (0,))
        for value in (*graph.input, *graph.value_info, *graph.output)
    }
    last_use = {name: index for index, node in enumerate(graph.node) for name in reads(node)}
    last_use |= {output.name: len(graph.node) for output in graph.output}
    alive = peak = sum(sizes[value.name] for value in graph.input)
    for index, node in enumerate(graph.node):
        alive += sum(sizes.get(name, 0) for name in node.output)
        peak = max(peak, alive)
        done = [name for name in {*reads(node), *node.output} if last_use.get(name, index) == index]
        alive -= sum(sizes.get(name, 0) for name in done)
    if peak > MAX_TENSOR_BYTES:
        largest = max(sizes, key=sizes.__getitem__)
        raise UserError(
            f"its tensors need {peak / GIB:,.1f} GiB at one time, and the limit is "
            f"{MAX_TENSOR_BYTES // GIB} GiB. The largest is {largest!r}, at {sizes[largest] / GIB:,.1f} GiB"
        )


def _parse(path: Path) -> onnx.ModelProto:
    size = path.stat().st_size
    if not path.is_file():
        raise UserError(f"it is {'a folder' if path.is_dir() else 'a pipe or device'}, not an ONNX file")
    if any("\ud800" <= letter <= "\udfff" for letter in f"{path.name}{path.resolve()}"):
        raise UserError("its path is not UTF-8 text, which ONNX needs to point at weights on disk")
    if not size:
        raise UserError("the file is empty")
    with path.open("rb") as file:
        head = file.read(512)
    for offset, magic, what in _OTHER_FORMATS:
        # An ONNX file opens with its IR version, and may hold any text after that.
        if head.startswith(magic, offset) and not head.startswith(b"\x08"):
            raise UserError(f"it is {what}")
    if size > MAX_MODEL_BYTES:
        raise UserError(f"it has {size / GIB:,.1f} GiB, and an ONNX file holds at most 2 GiB")
    model = read_without_weights(path)
    if model is None or not (model.ir_version and model.graph.output and model.opset_import):
        cut_short = head.startswith(b"\x08")
        raise UserError("the file is cut short or damaged" if cut_short else "it is not an ONNX model")
    return model


def _check_nodes(model: onnx.ModelProto) -> None:
    """Against ONNX's schemas. Its check of a whole model refuses much that runs, such as custom nodes."""
    context, version = onnx.checker.C.CheckerContext(), opset(model)
    context.ir_version, context.opset_imports = onnx.IR_VERSION, {"": version}
    if not 0 < version < 1000:
        raise UserError("it names no valid opset")
    for node in (node for graph in all_graphs(model.graph) for node in graph.node):
        if bytes in map(type, (node.op_type, node.domain, node.name, *node.output)):
            raise UserError("a name in it is not UTF-8 text")
        is_plain = not any(entry.HasField("g") or entry.t.external_data for entry in node.attribute)
        if is_plain and not node.domain and onnx.defs.has(node.op_type, version):
            try:
                onnx.checker.check_node(node, context)
            except (onnx.checker.ValidationError, UnicodeError) as error:
                said = str(error).strip().partition("\n")[0]
                raise UserError(
                    f"its {node.op_type} node {node.name or node.output[0]!r} is not valid: {said}"
                ) from None


def _tensors(model: onnx.ModelProto) -> Iterator[onnx.TensorProto]:
    graphs = list(all_graphs(model.graph))
    for graph in graphs:
        yield from graph.initializer
        yield from (part for sparse in graph.sparse_initializer for part in (sparse.values, sparse.indices))
    for nodes in [*(graph.node for graph in graphs), *(function.node for function in model.functions)]:
        yield from (entry.t for node in nodes for entry in node.attribute if entry.HasField("t"))


def _external(model: onnx.ModelProto) -> list[onnx.TensorProto]:
    return [tensor for tensor in _tensors(model) if tensor.data_location == onnx.TensorProto.EXTERNAL]


def _find_external_data(model: onnx.ModelProto, path: Path) -> list[onnx.TensorProto]:
    """The tensors on disk, each now with an absolute path, an offset and a length that have been checked."""
    tensors, files = _external(model), {path.name: path.resolve()}
    for tensor in tensors:
        entries = _entries(tensor)
        location = entries.get("location", "")
        if location not in files:
            files[location] = _data_file(path, location)
        offset, length = entries.get("offset", "0"), entries.get("length", "")
        length = length or str(_bytes(tensor.data_type, tuple(tensor.dims)))
        if not (offset.isdecimal() and length.isdecimal()):
            raise UserError(f"the external data of {tensor.name!r} has no valid offset and length")
        if int(offset) + int(length) > files[location].stat().st_size:
            raise UserError(f"its external data file {location!r} is cut short")
        del tensor.external_data[:]
        for key, value in {"location": str(files[location]), "offset": offset, "length": length}.items():
            tensor.external_data.add(key=key, value=value)
    return tensors


def _data_file(model_path: Path, location: str) -> Path:
    if not isinstance(location, str) or not location.isprintable():
        raise UserError(f"its external data has no valid file name: {location!r}")
    file = (model_path.parent / location).resolve()
    # In a download cache the model and its data are both links, into one other folder.
    if not any(map(file.is_relative_to, (model_path.parent.resolve(), model_path.resolve().parent))):
        raise UserError(f"its external data {location!r} lies outside the model's folder")
    if not file.is_file():
        raise UserError(f"its external data file {location!r} is missing; it belongs beside the model")
    return file


def _check_total(tensors: list[onnx.TensorProto]) -> None:
    if (total := sum(map(_length, tensors))) > MAX_MODEL_BYTES:
        raise UserError(f"it has {total / GIB:,.1f} GiB of weights, and at most 2 GiB can be run")


def _read_in(tensors: list[onnx.TensorProto]) -> None:
    _check_total(tensors)
    for tensor in tensors:
        entries = _entries(tensor)
        with Path(entries["location"]).open("rb") as file:
            file.seek(int(entries["offset"]))
            tensor.raw_data = file.read(int(entries["length"]))
        tensor.ClearField("external_data")
        tensor.ClearField("data_location")


def _entries(tensor: onnx.TensorProto) -> dict[str, str]:
    return {entry.key: entry.value for entry in tensor.external_data}


def _length(tensor: onnx.TensorProto) -> int:
    return int(_entries(tensor)["length"])


def _is_integer_list(tensor: onnx.TensorProto) -> bool:
    return len(tensor.dims) == 1 and tensor.data_type in {onnx.TensorProto.INT32, onnx.TensorProto.INT64}


def _bytes(element_type: int, sizes: tuple[int, ...]) -> int:
    known = element_type in onnx.helper.get_all_tensor_dtypes()
    return math.prod(sizes) * (onnx.helper.tensor_dtype_to_np_dtype(element_type).itemsize if known else 4)
