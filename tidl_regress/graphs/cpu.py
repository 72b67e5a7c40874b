"""Seeded inputs, and the float reference that every backend is held to."""

from collections.abc import Callable, Iterator, Mapping, Sequence

import numpy as np
import onnx

from tidl_regress.compare import Array, Frames
from tidl_regress.graphs.shapes import real_inputs
from tidl_regress.graphs.view import opset

FRAME_COUNT = 4

InputMaker = Callable[[np.random.RandomState], Mapping[str, Array]]


def seeded_inputs(model: onnx.ModelProto, make: InputMaker | None = None, count: int = FRAME_COUNT) -> Frames:
    """Floats uniform in [-1, 1] and integers of 0 or 1, except for the inputs that `make` supplies."""
    inputs, rng = real_inputs(model), np.random.RandomState(0)
    return [
        {value.name: _random(value.type.tensor_type, rng) for value in inputs}
        | dict(make(rng) if make else {})
        for _ in range(count)
    ]


def run_on_cpu(model: onnx.ModelProto, inputs: Frames, tensors: Sequence[str] | None = None) -> Frames:
    """The outputs, or else the named `tensors`, which may lie anywhere in the graph."""
    return list(frames_on_cpu(model, inputs, tensors))


def frames_on_cpu(
    model: onnx.ModelProto, inputs: Frames, tensors: Sequence[str] | None = None
) -> Iterator[dict[str, Array]]:
    """One at a time, on this environment's ONNX Runtime. Its optimiser is off, since that has defects too."""
    import onnxruntime  # Slow to load, and a scan runs nothing.

    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.intra_op_num_threads = 1
    options.log_severity_level = 4
    outputs = [output.name for output in model.graph.output]
    names = outputs if tensors is None else list(dict.fromkeys(tensors))
    # Joined messages are read as one, so the model gains outputs without being changed or copied.
    more = onnx.ModelProto()
    more.graph.output.extend(onnx.ValueInfoProto(name=name) for name in names if name not in outputs)
    opened = model.SerializeToString() + (b"" if tensors is None else more.SerializeToString())
    session = onnxruntime.InferenceSession(opened, options, ["CPUExecutionProvider"])
    for frame in inputs:
        yield dict(zip(names, session.run(names, dict(frame)), strict=True)) if names else {}


def run_on_onnx_reference(
    model: onnx.ModelProto, inputs: Frames, tensors: Sequence[str] | None = None
) -> Frames:
    """onnx's own evaluator: slow, also to import, and independent of ONNX Runtime."""
    from onnx.reference import ReferenceEvaluator
    from onnx.reference.ops.op_dequantize_linear import DequantizeLinear_19

    # It lacks the older versions of this operator, which are the only ones that most releases can load.
    as_19 = {"op_domain": "", "op_schema": onnx.defs.get_schema("DequantizeLinear", 19)}
    older = [type("DequantizeLinear", (DequantizeLinear_19,), as_19)] if opset(model) < 19 else []
    evaluator = ReferenceEvaluator(model, new_ops=older)
    names = list(evaluator.output_names if tensors is None else tensors)
    with np.errstate(all="ignore"):
        results = [map(np.asarray, evaluator.run(names, dict(frame))) for frame in inputs]
    return [dict(zip(names, values, strict=True)) for values in results]


def _random(tensor: onnx.TypeProto.Tensor, rng: np.random.RandomState) -> Array:
    dtype = onnx.helper.tensor_dtype_to_np_dtype(tensor.elem_type)
    shape = [dim.dim_value if dim.HasField("dim_value") else 1 for dim in tensor.shape.dim]
    return np.asarray(rng.uniform(-1, 1, shape) if dtype.kind == "f" else rng.randint(0, 2, shape), dtype)
