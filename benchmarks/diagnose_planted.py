"""Plants each observed wrong-output defect in a real network, and asks `diagnose` for its nodes.

It needs TIDL. FOLDER holds host.onnx, a convolutional network with no defect that is valid at opsets
11 to 19, and host.npz, its inputs. A toy reads from the middle of the host, and its result is added back.
Defects that show in float are diagnosed at 8 bits, as a user would meet them, unless they show only in float.
"""

import argparse
import math
import random
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from onnx import helper, numpy_helper

from benchmarks import real_tools
from benchmarks.figures import Figure, count, main
from tidl_regress.catalog import Catalog, load_catalog
from tidl_regress.catalog.header import Symptom
from tidl_regress.catalog.toy import Toy
from tidl_regress.compare import Array
from tidl_regress.diagnose import Conclusion, diagnose
from tidl_regress.graphs.cpu import run_on_cpu
from tidl_regress.graphs.names import rename
from tidl_regress.graphs.nodes import label
from tidl_regress.graphs.view import opset, view
from tidl_regress.harness.models import ModelOptions, model_subject
from tidl_regress.harness.runner import Runner
from tidl_regress.harness.subject import Subject
from tidl_regress.job import Job
from tidl_regress.options import NAME_LISTS, Config
from tidl_regress.outcome import Flow, Kind
from tidl_regress.targets import Target

PREFIX = "toy_"
LARGEST_TENSOR = 20_000
"""Of a toy. The matrices that join it to the host grow with it."""


def plant(host: Job, toy: Job) -> Job:
    guest, model, rng = onnx.ModelProto(), onnx.ModelProto(), np.random.RandomState(0)
    guest.CopyFrom(toy.model)
    model.CopyFrom(host.model)
    rename(guest, lambda name: name and PREFIX + name)
    graph, nodes = model.graph, list(model.graph.node)
    sums = [at for at, node in enumerate(nodes) if node.op_type == "Add"]
    at = sums[len(sums) // 2]
    trunk, made = nodes[at].output[0], list(nodes[: at + 1])
    middle = run_on_cpu(host.model, host.inputs[:1], [trunk])[0][trunk]
    nodes[at].output[0] = last = "trunk"

    def add(op: str, *operands: str | Array, output: str = "") -> str:
        name = f"joint{len(made)}"
        graph.initializer.extend(
            numpy_helper.from_array(x, name + "w") for x in operands if not isinstance(x, str)
        )
        names = [x if isinstance(x, str) else name + "w" for x in operands]
        made.append(helper.make_node(op, names, [output or name], name))
        return output or name

    def carried(name: str, source: Array, like: Array, strength: float) -> str:
        gain = strength * like.std() / math.sqrt(np.square(source).sum())
        matrix = rng.normal(0, gain, (source.size, like.size)).astype(np.float32)
        return add(
            "Reshape", add("MatMul", add("Reshape", name, np.array([1, -1])), matrix), np.array(like.shape)
        )

    inputs = [dict(frame) for frame in host.inputs]
    for name, data in toy.inputs[0].items():
        add("Add", f"own_{name}", carried("trunk", middle, data, 0.1), output=PREFIX + name)
        graph.input.append(helper.make_tensor_value_info(f"own_{name}", onnx.TensorProto.FLOAT, data.shape))
        for frame, own in zip(inputs, toy.inputs, strict=False):
            frame[f"own_{name}"] = own[name]
    made += guest.graph.node
    for name, data in run_on_cpu(toy.model, toy.inputs[:1])[0].items():
        last = add("Add", last, carried(PREFIX + name, data, middle, 1))
    made[-1].output[0] = trunk
    graph.ClearField("node")
    graph.node.extend([*made, *nodes[at + 1 :]])
    graph.initializer.extend(guest.graph.initializer)
    model.opset_import[0].version = opset(guest)
    lists = {name: toy.options.listed(name) for name in NAME_LISTS if name in toy.options.tidl}
    options = toy.options.updated(
        {name: ",".join(PREFIX + x for x in names) for name, names in lists.items()}
    )
    return Job(onnx.shape_inference.infer_shapes(model, strict_mode=True), inputs, options)


def toys(catalog: Catalog) -> Iterator[Toy]:
    for case in catalog.cases.values():
        is_observed = case.header.kind == "defect" and case.header.component == "tidl" and case.observations
        if case.has_toy and is_observed and case.header.trigger == "exact":
            toy = Toy(case, case.variants[0])
            if toy.variant.failure.symptom is Symptom.WRONG_OUTPUT and Flow.ONNXRT in toy.variant.flows:
                tensors = [*toy.job.inputs[0].values(), *toy.reference[0].values()]
                if opset(toy.model) >= 11 and all(
                    x.dtype == "f4" and x.size <= LARGEST_TENSOR for x in tensors
                ):
                    yield toy


def trial(host: Job, toy: Toy, runner: Runner, target: Target, catalog: Catalog) -> tuple[bool | None, str]:
    """Whether it names the toy's suspect nodes and no layer of the host. None if the plant did not take."""
    alone = Subject(toy.job, toy.reference).assess(runner.run(toy.job, target).run, target)
    if alone.kind is not Kind.WRONG_OUTPUT:
        return None, f"by itself it is {alone.kind}"
    job = plant(host, toy.job)
    subject = Subject(job, run_on_cpu(job.model, job.inputs))
    graph = view(job.model).graph
    fired = toy.case.suspects(graph, Config(target, job.options))
    if not (suspects := {label(node) for node in fired if label(node).startswith(PREFIX)}):
        return None, "its trigger does not fire there"
    planted = subject.assess(runner.run(job, target).run)
    if planted.kind is not Kind.WRONG_OUTPUT:
        return None, str(planted)
    narrow = job.options.updated({"tensor_bits": 8})
    if job.options.bits == 32 and toy.case.suspects(graph, Config(target, narrow)):
        subject = replace(subject, job=replace(job, options=narrow))
    found = diagnose(subject, runner, target, catalog)
    blamed = [defect.suspects for defect in found.defects]
    is_right = any(suspects.intersection(names) for names in blamed)
    is_right &= all(any(name.startswith(PREFIX) for name in names) for names in blamed)
    is_named = any(each.case is toy.case for defect in found.defects for each in defect.cases)
    return is_right, f"{subject.job.options.bits} bits, {found.conclusion}, {blamed}{', named' * is_named}"


def figures(folder: Path, most: int, after: str, **tools: Any) -> Iterator[Figure]:
    catalog, (runner, target) = load_catalog(), real_tools.open_tools(**tools)
    host, results = model_subject(folder / "host.onnx", ModelOptions([folder / "host.npz"])), list[bool]()
    drawn = sorted((toy for toy in toys(catalog) if toy.case.id > after), key=lambda toy: toy.case.id)
    random.Random(0).shuffle(drawn)
    with runner:
        alone = diagnose(host, runner, target, catalog).conclusion
        yield Figure("the host alone", alone, "no defect", alone is not Conclusion.DEFECT)
        while drawn and len(results) < most:
            is_right, said = trial(host.job, toy := drawn.pop(0), runner, target, catalog)
            print(f"{toy.case.id:45}{is_right!s:7}{said}", flush=True)
            results += [] if is_right is None else [is_right]
    yield count("planted defects put down to the right nodes", sum(results), len(results), at_least=0.95)


def options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--most", type=int, default=30, help="So many defects, drawn with a fixed seed")
    parser.add_argument("--after", default="", metavar="ID", help="Only cases that sort after this")
    real_tools.add_options(parser)


if __name__ == "__main__":
    main(figures, folder_with=["host.onnx", "host.npz"], options=options)
