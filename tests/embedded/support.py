from pathlib import Path

from tidl_regress.backends.embedded import EmbeddedBackend, fixed_point_outputs
from tidl_regress.compare import compare
from tidl_regress.graphs import parse
from tidl_regress.graphs.cpu import run_on_cpu, seeded_inputs
from tidl_regress.graphs.view import view
from tidl_regress.job import Job
from tidl_regress.offload import predict
from tidl_regress.options import Config, Options
from tidl_regress.targets import RELEASES, SOCS, Target

V8, V9_0, V9_1, V9_2 = "08_06_00_03", "09_00_00_06", "09_01_00_02", "09_02_09_00"
V10_0, V10_1 = "10_00_08_00", "10_01_04_00"
V11_TESTED, V11_0, V11_2, V11_2_12 = "11_00_00_00", "11_00_07_00", "11_02_04_00", "11_02_12_00"


def config(release=V11_2, soc="am68a", bits=8, options=None, **others):
    options = Options({"tensor_bits": bits, **(options or {})}, **others)
    return Config(Target(RELEASES[release], SOCS[soc]), options)


def toy(body, shape=(1, 8, 16, 16), outputs="y", **others):
    return parse(f"toy (float[{','.join(map(str, shape))}] x) => ({outputs}) {{ {body} }}", **others)


def predicted(model, *args, **kwargs):
    return predict(view(model), config(*args, **kwargs))


def run(model, *args, **kwargs):
    chosen = config(*args, **kwargs)
    job = Job(model, seeded_inputs(model), chosen.options)
    return EmbeddedBackend().run(job, chosen.target, Path("never made"))


def noise(model, offloaded=None, inputs=None, **kwargs):
    """The error of fixed point against float, with every node offloaded unless told otherwise."""
    inputs = inputs or seeded_inputs(model)
    offloaded = [node.name for node in model.graph.node] if offloaded is None else offloaded
    outputs = fixed_point_outputs(model, inputs, config(**kwargs), offloaded)
    return compare(outputs, run_on_cpu(model, inputs)).error
