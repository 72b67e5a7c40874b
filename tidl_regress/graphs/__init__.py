"""ONNX helpers. Cases import what they need from here."""

import os

from tidl_regress.graphs import quick_import  # noqa: F401 - before anything imports onnx_ir
from tidl_regress.graphs.build import floats, ints, parse, weights
from tidl_regress.graphs.neighbours import comes_from, feeds, gives_model_output, is_foldable, only_reader
from tidl_regress.graphs.nodes import (
    Node,
    Window,
    attribute,
    constant,
    consumers,
    input_shape,
    is_depthwise,
    opset_of,
    output_shape,
    producer,
    variable_inputs,
    window,
)
from tidl_regress.graphs.tensors import constant_layout, constant_types

# Read when onnxruntime is imported, which is always after this. Nothing is to leave the user's machine.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")

__all__ = [
    "Node",
    "Window",
    "attribute",
    "comes_from",
    "constant",
    "constant_layout",
    "constant_types",
    "consumers",
    "feeds",
    "floats",
    "gives_model_output",
    "input_shape",
    "ints",
    "is_depthwise",
    "is_foldable",
    "only_reader",
    "opset_of",
    "output_shape",
    "parse",
    "producer",
    "variable_inputs",
    "weights",
    "window",
]
