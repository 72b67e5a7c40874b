"""Follows the README and each page of the manual from top to bottom, as a reader would.

- In a `console` block, `$ ` starts a command. The lines after it must be in its output, with `...` for a gap.
- After a line that starts with `MARK`, the rest of a block is not run. Our commands in it must still parse.
- A block with `title="PATH"` is saved there, and any other `python` block is run.
"""

import os
import re
import shlex
import shutil
import subprocess
import sys
from dataclasses import dataclass, field
from pathlib import Path

import onnx
import pytest
import typer.main
from markdown_it import MarkdownIt

from tests.scan.models import centernet_decoder
from tests.support import ROOT, command
from tidl_regress import cli
from tidl_regress.catalog import Catalog, load_catalog
from tidl_regress.pytest_plugin.arguments import OPTIONS

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
MARK = "# needs TI's tools"
NO_COMMANDS = {"python", "text", "toml", "markdown", "json"}
FINDINGS = re.compile(r"tidl-regress (scan|diagnose|qualify|explore)\b")
"""These exit with 1 when they find something."""

# What cannot run inside the tests is checked in another way.
RUN_BY_CI = {
    r"pip install uv": "pip install --quiet uv",
    r"(uv tool|pipx?) install .*": ".ci/check_wheel",
    r"uv run pytest": "uv run pytest",
    r"uv run pytest --sdk 11_00_07_00": "uv run pytest --sdk 11_00_07_00",
    r"(uv run )?mkdocs build --strict": "uv run mkdocs build --strict",
    r"\.ci/run": "Everything that a change must pass",
}
ONLY_PARSED = re.compile(r"mkdocs serve|python -m http\.server|python (-m )?benchmarks")
"""Servers never end, so they get --help. Benchmarks take minutes; their source must name each flag."""

IN_A_CHECKOUT = re.compile(r"(uv run )?(pytest|git|ruff|tidl-regress (new|record))\b")
"""These need a checkout or write in it, so their page gets a copy, and a new process for each command."""

FEW_CASES = ("ort_pad_maxpool_refused", "ort_pad_maxpool_wrong")
"""That copy and a page's site hold only these, since their cost grows with the cases."""


@dataclass
class Command:
    line: str
    marked: bool
    output: list[str] = field(default_factory=list)

    @property
    def run_by_ci(self):
        return next((step for typed, step in RUN_BY_CI.items() if re.fullmatch(typed, self.line)), None)


def commands_in(block):
    found, marked = [], False
    for line in block.replace("\\\n", "").splitlines():
        if line.startswith(MARK):
            marked = True
        elif line.startswith("$ "):
            typed = re.sub(r"\s+# .*", "", line[2:])
            found += [Command(part, marked) for part in typed.split(" && ")]
        elif found and not line.startswith("# "):
            found[-1].output.append(line)
    return found


def blocks_of(page):
    return [token for token in MarkdownIt().parse(page.read_text()) if token.type == "fence"]


def steps_of(page):
    """Each a `Command`, Python to run, or a path with the text to save there."""
    for block in blocks_of(page):
        if title := re.search('title="(.+)"', block.info):
            yield Path(title[1]), block.content
        elif block.info == "console":
            yield from commands_in(block.content)
        elif block.info == "python":
            yield block.content


def needs_a_checkout(step):
    return (
        isinstance(step, Command) and not (step.marked or step.run_by_ci) and IN_A_CHECKOUT.match(step.line)
    )


def pages():
    for page in PAGES:
        if steps := list(steps_of(page)):
            yield pytest.param(steps, id=page.stem)


def shell(line):
    return subprocess.run(["bash", "-c", line], text=True, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)


def check_that_it_parses(line):
    program, *words = shlex.split(line.removeprefix("uv run "))
    if program == "pytest" or words[:1] == ["run"]:
        flags = {word.partition("=")[0] for word in words if word.startswith("--")}
        assert flags <= {*OPTIONS, "--dist", "--tx"}, line
    elif program == "tidl-regress":
        each = typer.main.get_command(cli.app)
        while hasattr(each, "get_command"):
            each = each.get_command(None, words.pop(0))
        each.make_context(program, words)


def check_that_it_would_start(line):
    if script := re.match(r"python (?:-m )?(benchmarks[\w/.]*?)(?:\.py)?(?: |$)", line):
        path = ROOT / script[1].replace(".", "/")
        source = (path / "__main__.py" if path.is_dir() else path.with_suffix(".py")).read_text()
        flags_and_names = filter(str.islower, line[script.end() :].split())
        assert all(f'"{word}"' in source for word in flags_and_names), line
    else:
        assert shell(f"{line} --help").returncode == 0, line


def run(line, monkeypatch, in_process):
    if variable := re.match(r"(?:export )?(\w+)=", line):
        ended = shell(f'{line} && printf %s "${variable[1]}"')
        monkeypatch.setenv(variable[1], ended.stdout)
    elif in_process and line.startswith("tidl-regress ") and not {"|", ">"} & {*shlex.split(line)}:
        _, *words = shell(f"printf '%s\\0' {line}").stdout.split("\0")[:-1]
        ended = command(*words, *["--capture=sys"] * (words[0] == "run"))
        return ended.status, ended.err + ended.out
    else:
        ended = shell(line)
    return ended.returncode, ended.stdout


def check_output(shown, printed):
    rest = " ".join(printed.split())
    for piece in "\n".join(shown).split("..."):
        _, found, rest = f" {rest}".partition(" ".join(piece.split()) or " ")
        assert found, f"The page shows\n{piece}\nbut the command printed\n{printed}"


def copy_checkout(folder):
    for name in ("tidl_regress", *(f"cases/{case}" for case in FEW_CASES)):
        shutil.copytree(ROOT / name, folder / name)
    for name in ("conftest.py", "pyproject.toml", "cases/sources.toml"):
        shutil.copy(ROOT / name, folder / name)
    subprocess.run(["git", "init", "--quiet", folder], check=True)


def few_cases(*args, **kwargs):
    whole = load_catalog(*args, **kwargs)
    return Catalog({name: whole.cases[name] for name in FEW_CASES}, whole.broken)


@pytest.mark.parametrize("steps", list(pages()))
def test_a_reader_can_follow_the_page(steps, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    if any(isinstance(step, Command) and step.line.startswith("tidl-regress site") for step in steps):
        monkeypatch.setattr("tidl_regress.site.build.load_catalog", few_cases)
    if in_a_checkout := any(map(needs_a_checkout, steps)):
        copy_checkout(tmp_path)
        monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    for step in steps:
        if isinstance(step, tuple):
            step[0].write_text(step[1])
        elif isinstance(step, str):
            exec(step, {})
        elif step.marked:
            check_that_it_parses(step.line)
        elif step.run_by_ci:
            assert step.run_by_ci in (ROOT / ".ci/run").read_text()
        elif ONLY_PARSED.match(line := step.line.removeprefix("uv run ")):
            check_that_it_would_start(line)
        else:
            status, printed = run(line, monkeypatch, in_process=not in_a_checkout)
            assert status in ({0, 1} if FINDINGS.match(line) else {0}), f"{line}\n{printed}"
            assert "Traceback" not in printed, printed
            check_output(step.output, printed)


def test_the_table_of_tasks_in_the_readme(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("compile.log").write_text("This is tracked as TIDL-6889.")
    for name in ("model.onnx", "toy.onnx"):
        onnx.save(centernet_decoder(), name)
    lines = re.findall(r"\| `(tidl-regress [^`]+)`", PAGES[0].read_text())
    assert lines
    for line in lines:
        words = shlex.split(line)[1:]
        if words[0] in {"diagnose", "reduce", "qualify"}:  # the README says that these need TI's tools
            check_that_it_parses(line)
        else:
            ended = command(*words, *["--cases", tmp_path] * (words[0] == "new"))  # not into this checkout
            assert (ended.status, bool(ended.out)) == (int(words[0] == "scan"), True), ended


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_no_command_escapes(page):
    for block in blocks_of(page):
        if block.info == "console":
            assert block.content.startswith(("$ ", "# ")), block.content
        else:
            assert block.info.partition(" ")[0] in NO_COMMANDS or block.content.startswith(MARK), (
                block.content
            )
    named = re.findall(r"(?<![\w/])(?:benchmarks|\.ci)/\w+(?:\.py)?", page.read_text())
    assert [name for name in named if not (ROOT / name).exists()] == []
