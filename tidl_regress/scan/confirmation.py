"""Compiles and runs what `fix` has written, where tools for the target are set up."""

from dataclasses import dataclass, replace
from pathlib import Path

from tidl_regress.backends.tidl.installs import Registry, tools_in_environment
from tidl_regress.errors import Unavailable, UserError
from tidl_regress.scan.result import Confirmation, Scan


@dataclass(frozen=True)
class RunRequest:
    inputs: Path | None = None
    """An .npz file. With none, the inputs are seeded."""
    timeout: float | None = None
    tools_python: Path | None = None
    no_planner: bool = False


def confirm(written: Scan, request: RunRequest) -> Confirmation | None:
    """With the options of that scan. None where no tools are set up or named."""
    target, options = written.config.target, written.config.options
    if not (Registry.load().find(target) or tools_in_environment() or request != RunRequest()):
        return None
    from tidl_regress.harness.models import SEEDED, ModelOptions, model_subject
    from tidl_regress.harness.runner import Runner
    from tidl_regress.harness.settings import Settings, time_limit

    try:
        settings = Settings(
            [target.release.id],
            [target.soc.name],
            "tidl",
            time_limit(request.timeout),
            request.tools_python,
            no_planner=request.no_planner,
        )
        subject = model_subject(
            written.model, ModelOptions(inputs=[request.inputs] if request.inputs else [])
        )
        with Runner(settings.resolve()[0]) as runner:
            seen = runner.observe(replace(subject, job=replace(subject.job, options=options)), target)
    except (UserError, Unavailable) as error:
        return Confirmation(written, notes=(str(error),))
    notes = [
        *seen.notes,
        *[SEEDED] * (not request.inputs),
        *[f"logs: {seen.artifacts}"] * bool(seen.artifacts),
    ]
    return Confirmation(written, runner.backend.origin, seen.outcome, tuple(notes))
