"""The generator, and the pinned set that it gives."""

import numpy as np
import onnx

from tidl_regress.generate import RECIPES, draw_from
from tidl_regress.graphs.cpu import run_on_cpu
from tidl_regress.graphs.shapes import sizes_of
from tidl_regress.offload import OPERATORS
from tidl_regress.outcome import Origin
from tidl_regress.sweep.observations import nearest_record
from tidl_regress.sweep.pinned import SETTINGS, choose_models
from tidl_regress.targets import find_target

TARGET = find_target("11_02_04_00", "am68a")
MODELS = choose_models()


def test_every_operator_that_a_release_offloads_is_swept():
    assert (
        OPERATORS.keys() <= RECIPES.keys() <= {name for each in MODELS for name in each.generated.operators}
    )
    assert len(MODELS) >= 2000
    assert {(each.bits, each.scale_type) for each in MODELS if each.id.startswith("Conv.")} == {*SETTINGS}


def test_the_models_are_those_that_were_recorded():
    """A library that moved them, or an edit to the generator, would silently void the record."""
    _, record = nearest_record(TARGET, Origin.SOURCE_BUILD, ())
    recorded = [each for each in MODELS if each.id in record.models]
    assert len(recorded) == len(record.models) > 0
    assert [each.id for each in recorded[::5] if not record.outcome(each.id, each.job(TARGET).digest)] == []


def test_the_first_of_each_family_runs_to_the_finite_outputs_that_it_declares():
    for model in (each for each in MODELS if each.id.endswith(".0")):
        job = model.job(TARGET)
        if "Simplified" not in model.id:  # ONNX Runtime's own operators
            onnx.checker.check_model(job.model, full_check=True)
        (outputs,) = run_on_cpu(job.model, job.inputs[:1])
        for declared in job.model.graph.output:
            assert outputs[declared.name].shape == sizes_of(declared), model.id
            assert np.isfinite(outputs[declared.name]).all(), model.id


def test_named_operators_make_up_the_graph_and_it_may_branch():
    graphs = [draw_from(["Add", "Tanh"], str(seed), 11).model.graph for seed in range(40)]
    assert {node.op_type for graph in graphs for node in graph.node} == {"Add", "Tanh"}
    assert max(len(graph.input) for graph in graphs) > 1 < max(len(graph.output) for graph in graphs)


def test_a_target_without_scale_type_4_gets_type_0():
    model = next(each for each in MODELS if each.scale_type == 4)
    options = model.job(find_target("11_02_04_00", "am68pa")).options
    assert options.tidl["advanced_options:quantization_scale_type"] == 0
