"""Every exact rewrite, whatever its trigger says: it declines and changes nothing, or computes the same.

A rewrite is picked up with the case that attaches it, or from the table of forms.
Set REWRITE_SAMPLES=1000 for a long search.
"""

import functools
import importlib
import os
import pkgutil
import random
from collections import defaultdict
from pathlib import Path

import numpy as np
import onnx
import onnx_ir as ir
import pytest

from tests.scan.awkward import lone_node, varied
from tests.scan.refused import REFUSED
from tidl_regress import rewrites
from tidl_regress.catalog import load_catalog
from tidl_regress.catalog.toy import Toy
from tidl_regress.graphs.cpu import run_on_cpu, seeded_inputs
from tidl_regress.graphs.shapes import sizes_of
from tidl_regress.options import Config, Options
from tidl_regress.rewrites.forms import FORMS
from tidl_regress.rewrites.whole_graph import fold_constants, forget_shapes
from tidl_regress.scan.draft import rewrite_of, rewritten
from tidl_regress.scan.network import Network
from tidl_regress.targets import find_target

SAMPLES = int(os.environ.get("REWRITE_SAMPLES", "10"))
CONFIG = Config(find_target("11_00_07_00", "am62a"), Options({"tensor_bits": 16}))

WITHOUT_A_TOY = {forget_shapes: ["Conv"]}
"""The operators that each such rewrite takes."""

OPERATORS, TOYS = defaultdict(list, WITHOUT_A_TOY), defaultdict(list)
for case in load_catalog().cases.values():
    if case.has_toy and (attached := rewrite_of(case)):
        OPERATORS[attached] += case.header.operators
        TOYS[attached].append(Toy(case, case.variants[0]))
ONLY_FORMS = {form for forms in FORMS.values() for form in forms}.difference(OPERATORS)
for operator, forms in FORMS.items():
    for form in filter(ONLY_FORMS.__contains__, forms):
        OPERATORS[form].append(operator)


def test_no_rewrite_is_left_out():
    for module in pkgutil.iter_modules(rewrites.__path__, f"{rewrites.__name__}."):
        for name, found in vars(importlib.import_module(module.name)).items():
            assert not isinstance(found, rewrites.Rewrite) or found in OPERATORS, (
                f"add {name} to WITHOUT_A_TOY"
            )


@functools.cache
def refused_models():
    return [build() for _, build in REFUSED.values()]


def samples(rewrite):
    """The toys as they are, then valid models near them, each with the node to rewrite."""
    rng, toys = random.Random(rewrite.change.__name__), [toy.model for toy in TOYS[rewrite]]
    operators = OPERATORS[rewrite] or [node.op_type for toy in toys for node in toy.graph.node]
    if rewrite in ONLY_FORMS:
        toys = [model for model in refused_models() if any(n.op_type in operators for n in model.graph.node)]
    for model in [*toys, *[None] * SAMPLES]:
        try:
            if model is None:
                seed = (
                    rng.choice(toys) if toys and rng.random() < 0.4 else lone_node(rng, rng.choice(operators))
                )
                model = varied(rng, seed, operators)
        except (onnx.shape_inference.InferenceError, onnx.defs.SchemaError):
            continue
        # ONNX Runtime can abort on a window that is larger than its input.
        if all(min(sizes_of(value) or [1]) > 0 for value in (*model.graph.value_info, *model.graph.output)):
            yield from ((model, node.name) for node in model.graph.node if node.op_type in operators)


def outputs(model, inputs):
    """None where ONNX Runtime refuses it, or sizes an output otherwise than onnx does."""
    try:
        frames = run_on_cpu(model, inputs)
    except Exception:
        return None
    is_as_stated = all(sizes_of(y) in {None, frames[0][y.name].shape} for y in model.graph.output)
    return frames if is_as_stated else None


@pytest.mark.parametrize("rewrite", [r for r in OPERATORS if r.exact], ids=lambda r: r.change.__name__)
def test_it_declines_or_computes_the_same(rewrite):
    applied = 0
    for model, name in samples(rewrite):
        trial = Network(Path("sample.onnx"), model)
        node, untouched = trial.viewed.graph.node(name), ir.serde.serialize_model(trial.viewed)
        (frame,) = seeded_inputs(model, count=1)
        inputs = [frame, {n: np.asarray(x * 20 - 10) if x.dtype.kind == "f" else x for n, x in frame.items()}]
        try:
            rewrite(node, CONFIG)
        except rewrites.CannotRewrite:
            if ir.serde.serialize_model(trial.viewed) == untouched:
                continue
            assert rewrite is fold_constants  # which may have folded other nodes
        except Exception:
            assert not outputs(model, inputs), onnx.printer.to_text(model)[:900]
            continue
        if right := outputs(model, inputs):
            applied += 1
            result, shown = rewritten(trial).model, onnx.printer.to_text(model)[:900]
            onnx.shape_inference.infer_shapes(result, check_type=True, strict_mode=True)
            for seen, wanted in zip(run_on_cpu(result, inputs), right, strict=True):
                for y, data in wanted.items():
                    rounding = 1e-5 * (1 + np.abs(data[np.isfinite(data)]).max(initial=0))
                    np.testing.assert_allclose(seen[y], data, 0, rounding, strict=True, err_msg=shown)
    assert applied
