"""The hooks of a run with --sdk: collect trials in place of tests, gather their results, and sum them up."""

import shlex
import signal
import time
from collections.abc import Generator, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import groupby
from pathlib import Path
from typing import Any

import pytest

from tidl_regress.catalog import load_catalog
from tidl_regress.errors import UserError, cause_of
from tidl_regress.files import real_path
from tidl_regress.harness.models import ModelOptions, plan_models
from tidl_regress.harness.runner import Runner
from tidl_regress.harness.settings import Settings, choose_flows
from tidl_regress.harness.trials import Trial, plan
from tidl_regress.outcome import Flow
from tidl_regress.pytest_plugin.items import BatchItem, BrokenCase, TrialItem
from tidl_regress.results.report import Result, RunReport
from tidl_regress.results.summary import explain, summary
from tidl_regress.results.verdict import Verdict
from tidl_regress.sweep.request import requested_sweep, stage_timeout
from tidl_regress.text import printable, time_left

PROGRESS_SECONDS = 30

_BACKEND = "tidl_backend"
_MODEL_FLAGS = ("--model", "--inputs", "--shape", "--bits", "--option", "--limit")


class CaseRun:
    def __init__(self, config: pytest.Config) -> None:
        self._config, option = config, config.option
        settings = Settings(
            option.sdk,
            option.soc or (),
            getattr(config, "workerinput", {}).get(_BACKEND, option.backend or "auto"),
            stage_timeout(option.timeout, option.sweep, bool(option.model)),
            option.tools_python,
            option.parent,
            option.board,
            option.no_planner,
        )
        self._backend, self._selection = settings.resolve()
        config.add_cleanup(self._backend.close)
        self._catalog = load_catalog(option.cases or (), may_be_empty=False)
        flows = choose_flows(option.flow or (), self._backend)
        typed = ModelOptions(
            option.inputs or (),
            option.shape or (),
            option.bits,
            option.option or (),
            option.optimiser,
            option.limit,
        )
        models = plan_models(option.model or (), typed, self._selection, flows)
        named = config.args if config.args_source is pytest.Config.ArgsSource.ARGS else []
        sweep, named = requested_sweep(
            option.sweep, named, option.ops or (), option.max_seconds, self._catalog, option.cases or ()
        )
        self._of_sweep: Sequence[Trial] = sweep.trials(self._backend, self._selection, flows) if sweep else ()
        self._trials = self._chosen(named, plan(self._catalog, self._selection, flows), models)
        self._is_controller = not hasattr(config, "workerinput")
        if self._is_controller:
            guard = typed.guard(option.model or (), option.cases or (), option.tools_python)
            for flag in ("--report", "--junitxml", "--log-file"):
                if path := config.getoption(flag, None):
                    guard.file(flag, Path(path))
        self._backend.prepare(self._selection.targets)
        self._runner = Runner(self._backend, use_cache=not option.no_cache)
        self._selected: set[str] = set()
        self._results: list[Result] = []
        self._judged_items = 0
        self._began = self._told = time.monotonic()
        self._report = RunReport.of([])
        self._kept_report = ""

    def pytest_report_header(self) -> list[str]:
        targets = ", ".join(map(str, self._selection.targets))
        origin = self._backend.origin
        return [f"backend {origin}: {origin.scope}", f"targets: {targets}", *self._notes()]

    @pytest.hookimpl(optionalhook=True)
    def pytest_configure_node(self, node: Any) -> None:
        """Left to `auto`, a machine without tools would send predictions into a run of TI's tools."""
        node.workerinput[_BACKEND] = str(self._backend.origin.flag)

    @pytest.hookimpl(tryfirst=True)
    def pytest_make_collect_report(self, collector: pytest.Collector) -> pytest.CollectReport:
        return pytest.CollectReport(collector.nodeid, "passed", None, list(self._items(collector)))

    def pytest_sessionstart(self) -> None:
        """CI systems stop a job with SIGTERM; taken as Ctrl-C, it still leaves a report."""
        if self._is_controller:
            self._on_sigterm = signal.signal(signal.SIGTERM, signal.default_int_handler)

    def pytest_collection_finish(self, session: pytest.Session) -> None:
        self._selected = {item.name for item in session.items}

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_makereport(
        self, item: pytest.Item
    ) -> Generator[None, pytest.TestReport, pytest.TestReport]:
        report = yield
        if isinstance(item, TrialItem | BatchItem):
            item.annotate(report)
        return report

    def pytest_report_teststatus(self, report: pytest.TestReport) -> tuple[str, str, str] | None:
        """Most cases cannot be predicted, and a letter for each would fill the screen."""
        return ("skipped", "", "SKIPPED") if report.skipped and self._backend.origin.is_prediction else None

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if self._is_controller and (results := getattr(report, "tidl_results", None)):
            self._results += map(Result.model_validate_json, results)
            self._judged_items += 1
        if self._is_controller and self._of_sweep and report.when == "teardown":
            self._tell_progress()

    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        if not self._is_controller:
            return
        signal.signal(signal.SIGTERM, self._on_sigterm)
        if self._config.option.collectonly:
            return
        complete = self._judged_items == session.testscollected
        self._report = RunReport.of(self._results, self._notes(), complete)
        if not self._report.complete and session.exitstatus == pytest.ExitCode.OK:
            session.exitstatus = pytest.ExitCode.INTERRUPTED
        if session.exitstatus == pytest.ExitCode.OK and all(
            r.verdict is Verdict.NOT_RUN for r in self._results
        ):
            session.exitstatus = pytest.ExitCode.NO_TESTS_COLLECTED
        path = self._config.option.report
        if path and not self._results and real_path(path).is_file():
            self._kept_report = f"There is no result, so {path} was left as it was."
        elif path:
            try:
                self._report.write(path)
            except OSError as error:
                message = printable(f"The report was not written: {cause_of(error)}")
                pytest.exit(message, pytest.ExitCode.USAGE_ERROR)

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_terminal_summary(self, terminalreporter: pytest.TerminalReporter) -> Generator[None]:
        yield
        if self._is_controller and not self._config.option.collectonly:
            releases = [release.id for release in self._selection.releases]
            verbose = self._config.get_verbosity() > 0
            sections = [*summary(self._report, self._backend.origin, releases, verbose=verbose)]
            if self._of_sweep:
                from tidl_regress.sweep.summary import sweep_sections

                sections[-1:-1] = sweep_sections(self._report.results)  # the totals stay last
            for heading, lines in sections:
                terminalreporter.section(heading)
                for line in lines:
                    terminalreporter.line(printable(line))
            if self._kept_report:
                terminalreporter.line(printable(self._kept_report))

    def _tell_progress(self) -> None:
        terminal, now = self._config.pluginmanager.get_plugin("terminalreporter"), time.monotonic()
        if terminal and now - self._told > PROGRESS_SECONDS:
            self._told, done, total = now, len(self._results), len(self._trials) + len(self._of_sweep)
            terminal.write_line(f" {done} of {total}{time_left(now - self._began, done, total)}")

    def _chosen(
        self, named: Sequence[str], of_cases: Sequence[Trial], of_models: Sequence[Trial]
    ) -> list[Trial]:
        """Positional arguments are cases, by id, alias or folder, or the ids of single items."""
        items = {name.partition("::")[2] for name in named if "::" in name}
        folders = {Path(name).resolve().name for name in named if "::" not in name}
        cases = {self._catalog.find(name).id for name in folders - {"cases"}}
        if unknown := items.difference(map(self._name, (*of_cases, *of_models))):
            raise UserError(f"This run has no item {min(unknown)}.")
        if items or cases or ((of_models or self._of_sweep) and not named):
            of_cases = [t for t in of_cases if t.labels["case"] in cases or self._name(t) in items]
            self._catalog.broken.clear()
        self._config.args = []
        return [*of_cases, *(t for t in of_models if not items or self._name(t) in items)]

    def _notes(self) -> list[str]:
        replaced = [
            f"{case} is taken from --cases, in place of the packaged one." for case in self._catalog.replaced
        ]
        return [*self._selection.notes, *replaced]

    def _name(self, trial: Trial) -> str:
        details = [
            word for word in (trial.labels["variant"], trial.flow) if word not in {"default", Flow.ONNXRT}
        ]
        where = [trial.target.release.id, trial.target.soc.name, self._backend.origin]
        return printable(f"{trial.labels['case']}[{'-'.join([*details, *where])}]")

    def _items(self, session: pytest.Collector) -> Iterator[pytest.Item]:
        for name, error in self._catalog.broken.items():
            yield BrokenCase.from_parent(
                session, name=printable(name), nodeid=printable(f"cases::{name}"), message=str(error)
            )
        for trial in self._trials:
            name = self._name(trial)
            yield TrialItem.from_parent(
                session,
                name=name,
                nodeid=f"cases::{name}",
                judge=partial(self._judge, trial),
                explain=partial(self._explain, trial),
            )
        for (group, target), trials in groupby(self._of_sweep, lambda each: (each.group, each.target)):
            name = f"{group}[{target.release}-{target.soc.name}-{self._backend.origin}]"
            judges = [partial(trial.result, self._runner) for trial in trials]
            yield BatchItem.from_parent(session, name=name, nodeid=f"sweep::{name}", judges=judges)

    def _judge(self, trial: Trial) -> Result:
        # A failure on the release before excuses this one only if that failure is itself in the run.
        if trial.previous and self._name(replace(trial, target=trial.previous)) not in self._selected:
            trial = replace(trial, previous=None)
        return trial.result(self._runner)

    def _explain(self, trial: Trial, result: Result) -> str:
        option = self._config.option
        targets = [target for target in (trial.previous, trial.target) if target]
        in_checkout = "--noconftest" not in self._config.invocation_params.args
        words = ["pytest"] if in_checkout else ["tidl-regress", "run"]
        words += ["--sdk", ",".join(target.release.id for target in targets)]
        words += ["--soc", result.soc, "--backend", result.backend.flag]
        words += ["--flow", result.flow] if result.flow is not Flow.ONNXRT else []
        words += [word for folder in option.cases or () for word in ("--cases", str(folder))]
        for flag in ("--tools-python", "--parent", "--board", "--timeout"):
            words += [flag, str(value)] if (value := self._config.getoption(flag)) else []
        words += [flag for flag in ("--no-planner", "--strict-fixes") if self._config.getoption(flag)]
        words += [] if result.is_case else self._model_words()
        words += [
            "--no-cache",
            *(f"cases::{self._name(replace(trial, target=target))}" for target in targets),
        ]
        lines = explain(result, shlex.join(words))
        return "\n".join(map(printable, lines))

    def _model_words(self) -> Iterator[str]:
        for flag in _MODEL_FLAGS:
            given = self._config.getoption(flag) or []
            for value in given if isinstance(given, list) else [given]:
                yield from (flag, str(value))
        if self._config.option.optimiser:
            yield "--optimiser"
