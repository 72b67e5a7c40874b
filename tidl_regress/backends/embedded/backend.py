"""The predictions behind the interface that every backend has."""

from collections import OrderedDict
from functools import cache
from importlib.metadata import version
from pathlib import Path

from tidl_regress.backends.base import Backend, Run, Tools
from tidl_regress.backends.embedded.fixed_point import fixed_point_outputs
from tidl_regress.backends.embedded.optimiser import optimised
from tidl_regress.compare import Frames
from tidl_regress.files import source_digest
from tidl_regress.graphs.view import view
from tidl_regress.job import Job
from tidl_regress.offload.layer import Setup
from tidl_regress.offload.preconditions import rejected_options, unloadable
from tidl_regress.offload.prediction import predict
from tidl_regress.options import Config
from tidl_regress.outcome import Flow, Kind, Origin, Outcome, Stage
from tidl_regress.targets import Target

REMEMBERED_OUTPUTS = 8


class EmbeddedBackend(Backend):
    origin = Origin.EMBEDDED
    flows = frozenset({Flow.ONNXRT, Flow.TIDLRT})

    def __init__(self) -> None:
        self._outputs: OrderedDict[tuple[object, ...], Frames] = OrderedDict()

    def tools(self, target: Target) -> Tools:
        return _tools()

    def run(self, job: Job, target: Target, keep: Path) -> Run:
        config = Config(target, job.options)
        # The config-file flow has no ONNX Runtime, and so no optimiser.
        model = (
            optimised(job.model) if job.options.optimiser and job.options.flow is Flow.ONNXRT else job.model
        )
        prediction = predict(view(model), config)
        if job.options.flow is Flow.ONNXRT and (
            message := unloadable(job.model, target.release, prediction.placement.arm)
            or rejected_options(Setup.of(config))
        ):
            return Run(failure=Outcome(Kind.COMPILE_ERROR, Stage.COMPILE, message), log=message)
        messages = {**prediction.reasons, **prediction.errors}
        log = "\n".join(f"{node}: {message}" for node, message in messages.items())
        if prediction.errors:
            failure = Outcome(Kind.COMPILE_ERROR, Stage.COMPILE, next(iter(prediction.errors.values())))
            return Run(failure=failure, log=log, notes=prediction.assumed)
        offloaded, soc = prediction.placement.offloaded, target.soc
        # A run tries a job on each SoC in turn, and their arithmetic differs only by these two traits.
        key = job.digest, target.release, offloaded, soc.asymmetric_quantization, soc.mma_width
        if key not in self._outputs:
            self._outputs[key] = fixed_point_outputs(model, job.inputs, config, offloaded)
            if len(self._outputs) > REMEMBERED_OUTPUTS:
                self._outputs.popitem(last=False)
        return Run(self._outputs[key], placement=prediction.placement, log=log, notes=prediction.assumed)


@cache
def _tools() -> Tools:
    """The rules are this backend's tools, so its fingerprint changes when they do."""
    return Tools(source_digest("offload", "backends/embedded"), version("onnxruntime"))
