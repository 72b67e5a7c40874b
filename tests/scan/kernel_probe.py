"""Asks stock ONNX Runtimes which operators they have no kernel for. The old ones cannot list their kernels.

python -m tests.scan.kernel_probe > tidl_regress/offload/missing_kernels.toml
"""

import json
import subprocess
import sys
from collections import defaultdict

import onnx
from onnx import AttributeProto, TensorProto, helper

from tidl_regress.backends.arm import stock_runtime
from tidl_regress.offload.kernels import typed_input
from tidl_regress.targets import RELEASES

HEADING = """\
# What each stock ONNX Runtime has no CPU kernel for, and today's has: operator-version = types of data.
# Observed by loading one-node models. Written by `python -m tests.scan.kernel_probe`."""
TYPES = ["float", "float16", "double", "int8", "uint8", "int32", "int64", "bool"]
LOADER = """
import json, sys, onnxruntime
options = onnxruntime.SessionOptions()
options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
options.intra_op_num_threads, options.log_severity_level = 1, 4
def error(model):
    try:
        onnxruntime.InferenceSession(bytes.fromhex(model), options, ["CPUExecutionProvider"])
    except Exception as error:
        return str(error)
for model in json.load(sys.stdin):
    print(json.dumps(error(model)), flush=True)
"""
_ANY_VALUE = {AttributeProto.INT: 1, AttributeProto.INTS: [1, 1], AttributeProto.FLOAT: 1.0}
_BRANCH = onnx.parser.parse_graph("b () => (float r) { r = Constant<value = float {1}>() }")
_BY_NAME = {
    "body": onnx.parser.parse_graph(
        "b (int64 i, bool c) => (bool d, float r) { d = Not(c) r = Constant<value = float {1}>() }"
    ),
    "direction": "LEFT",
    "else_branch": _BRANCH,
    "equation": "i->i",
    "then_branch": _BRANCH,
}


def load_errors(python, models):
    """None for each model that loads. Old runtimes crash on some tensors of unknown rank."""
    sent, errors = [model.SerializeToString().hex() for model in models], []
    while rest := sent[len(errors) :]:
        ended = subprocess.run(
            [python, "-I", "-c", LOADER], input=json.dumps(rest), text=True, capture_output=True, check=False
        )
        assert ended.returncode <= 0, ended.stderr
        errors += [*map(json.loads, ended.stdout.splitlines()), *["crash"] * (ended.returncode < 0)]
    return errors


def one_node(schema, data_type):
    """None where the operator does not take that type."""
    formals = [f for f in schema.inputs if f.option != f.option.Optional or schema.name == "Loop"]
    formals = formals[: 2 if schema.name == "Loop" else None]
    if not formals or f"tensor({data_type})" not in (keyed := formals[typed_input(schema.name)]).types:
        return None
    inputs = []
    for at, formal in enumerate(formals):
        choices = [data_type] if formal.type_str == keyed.type_str else ["float", "int64", data_type, *TYPES]
        chosen = next((name for name in choices if f"tensor({name})" in formal.types), "string")
        inputs.append(helper.make_tensor_value_info(f"x{at}", getattr(TensorProto, chosen.upper()), None))
    required = {name: each.type for name, each in schema.attributes.items() if each.required}
    settings = {name: _BY_NAME.get(name, _ANY_VALUE.get(kind)) for name, kind in required.items()}
    if schema.name == "Split" and "num_outputs" in schema.attributes:
        settings["num_outputs"] = 1
    names = [f"y{at}" for at in range(max(1, schema.min_output))]
    node = helper.make_node(schema.name, [value.name for value in inputs], names, **settings)
    graph = helper.make_graph([node], "probe", inputs, [onnx.ValueInfoProto(name=name) for name in names])
    imports = [helper.make_opsetid("", max(7, schema.since_version))]
    return helper.make_model(graph, opset_imports=imports, ir_version=7)


def missing(runtime, newest_opset):
    names = sorted({schema.name for schema in onnx.defs.get_all_schemas() if not schema.domain})
    schemas = [
        onnx.defs.get_schema(name, opset)
        for name in names
        for opset in range(7, newest_opset + 1)
        if onnx.defs.has(name, opset)
    ]
    probes = {(f"{s.name}-{s.since_version}", t): one_node(s, t) for s in schemas for t in TYPES}
    probes = {key: model for key, model in probes.items() if model}
    errors = zip(probes, load_errors(stock_runtime(runtime), probes.values()), strict=True)
    absent = [key for key, error in errors if "NOT_IMPLEMENTED" in (error or "")]
    found = defaultdict(list)
    today = load_errors(sys.executable, [probes[key] for key in absent])
    for (kernel, data_type), error in zip(absent, today, strict=True):
        if "NOT_IMPLEMENTED" not in (error or ""):
            found[kernel].append(data_type)
    return found


if __name__ == "__main__":
    print(HEADING)
    for runtime, newest_opset in {
        release.runtime: release.max_opset for release in RELEASES.values()
    }.items():
        print(f'\n["{runtime}"]')
        for kernel, types in missing(runtime, newest_opset).items():
            print(f'{kernel} = "{" ".join(types)}"')
