"""Trials as pytest items, and verdicts as pytest's outcomes."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import pytest

from tidl_regress.errors import cause_of
from tidl_regress.results.report import Result
from tidl_regress.results.verdict import BETTER_THAN_KNOWN, Verdict
from tidl_regress.text import printable


class TrialItem(pytest.Item):
    def __init__(self, *, judge: Callable[[], Result], explain: Callable[[Result], str], **node: Any) -> None:
        super().__init__(**node)
        self._judge, self._explain = judge, explain
        self.result: Result | None = None

    def setup(self) -> None:
        # The work is done here because only a failed set-up is an error to pytest, as INCONCLUSIVE must be.
        try:
            self.result = result = self._judge()
        except (OSError, MemoryError) as error:  # the later items would meet a full disk too
            pytest.exit(printable(cause_of(error)), pytest.ExitCode.USAGE_ERROR)
        self.user_properties += [("verdict", result.verdict.value), ("basis", str(result.basis or "none"))]
        if result.verdict is Verdict.INCONCLUSIVE:
            pytest.fail(_line(result), pytrace=False)

    def runtest(self) -> None:
        result = self.result
        assert result
        if result.fails or (self.config.option.strict_fixes and result.verdict in BETTER_THAN_KNOWN):
            pytest.fail(self._explain(result), pytrace=False)
        if result.verdict is Verdict.KNOWN:
            pytest.xfail(_line(result))
        if result.verdict is Verdict.NOT_RUN:
            raise pytest.skip.Exception(_line(result), _use_item_location=True)

    def annotate(self, report: pytest.TestReport) -> None:
        """Attributes of a report travel from xdist's workers to the controller."""
        if self.result and report.when == "setup":
            report.tidl_results = [self.result.model_dump_json()]  # type: ignore[attr-defined]
        if (
            self.result
            and report.when == "call"
            and report.passed
            and self.result.verdict in BETTER_THAN_KNOWN
        ):
            report.wasxfail = (
                f"{_line(self.result)}. Keep this result with --report and `tidl-regress record`"
            )

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, 0, self.name


class BatchItem(pytest.Item):
    """A batch of the sweep. It is one item so that xdist keeps its packs together."""

    def __init__(self, *, judges: Sequence[Callable[[], Result]], **node: Any) -> None:
        super().__init__(**node)
        self._judges = judges
        self.results: list[Result] = []

    def setup(self) -> None:
        try:
            self.results = [judge() for judge in self._judges]
        except (OSError, MemoryError) as error:
            pytest.exit(printable(cause_of(error)), pytest.ExitCode.USAGE_ERROR)
        for result in self.results:
            if result.verdict is Verdict.INCONCLUSIVE:
                pytest.fail(_line(result), pytrace=False)

    def runtest(self) -> None:
        strict = BETTER_THAN_KNOWN if self.config.option.strict_fixes else ()
        if failing := [f"{r.case} {r.verdict}" for r in self.results if r.fails or r.verdict in strict]:
            pytest.fail(f"{', '.join(failing)}. The summary groups them by cause.", pytrace=False)
        if all(result.verdict is Verdict.NOT_RUN for result in self.results):
            raise pytest.skip.Exception(_line(self.results[0]), _use_item_location=True)

    def annotate(self, report: pytest.TestReport) -> None:
        if report.when == "setup":
            report.tidl_results = [each.model_dump_json() for each in self.results]  # type: ignore[attr-defined]

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, 0, self.name


class BrokenCase(pytest.Item):
    """A case that does not load is an error of its own, and hides no other."""

    def __init__(self, *, message: str, **node: Any) -> None:
        super().__init__(**node)
        self._message = message

    def setup(self) -> None:
        pytest.fail(printable(self._message), pytrace=False)

    def runtest(self) -> None:
        """Never reached."""


def _line(result: Result) -> str:
    return printable(f"{result.verdict}: {result.reason}")
