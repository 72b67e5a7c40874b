"""One case: a folder with case.md, and perhaps model.py and runs/."""

from __future__ import annotations

import marshal
import re
import tomllib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING

from tidl_regress.catalog.header import Header, Symptom
from tidl_regress.catalog.observations import Observation, read_observations
from tidl_regress.catalog.sources import with_sources
from tidl_regress.catalog.variant import Failure, Variant
from tidl_regress.errors import UserError
from tidl_regress.outcome import Origin

if TYPE_CHECKING:
    from tidl_regress.graphs import Node
    from tidl_regress.options import Config

SECTIONS = ("What you see", "Cause", "What to do")
ID_PATTERN = re.compile(r"[a-z0-9][a-z0-9_]*")

_LAYOUT = r"(?sm)\s*```toml[ \t]*\n(.*?)^```\s*^# +([^\n]+)\n(.*)"


@dataclass(frozen=True, eq=False)
class Case:
    folder: Path
    header: Header
    title: str
    sections: dict[str, str]
    """Markdown, by the headings in `SECTIONS`."""
    run_folders: tuple[Path, ...]
    """Its own runs/, then those that teams lay over it."""

    @classmethod
    def read(cls, folder: Path) -> Case:
        path = folder / "case.md"
        if not ID_PATTERN.fullmatch(folder.name):
            raise UserError(f"{folder}: a case's folder is its id: use lower-case letters, digits and _")
        try:
            # Text pasted from a forum brings no-break spaces, which TOML and headings do not take for spaces.
            layout = re.match(_LAYOUT, path.read_text("utf-8-sig").replace("\N{NO-BREAK SPACE}", " "))
            if not layout:
                raise UserError("expected a ```toml block, then a `# Title` line")
            # The fence's own line is kept, so that TOML errors give the file's line numbers.
            content, sections = tomllib.loads("\n" + layout[1]), _sections(layout[3])
        except (OSError, ValueError) as error:
            raise UserError(f"{path}: {error}") from None
        header = Header.checked(with_sources(content, path), path)
        if bool(header.trigger) != (folder / "model.py").is_file():
            raise UserError(f"{path}: trigger: this key and model.py come together")
        return cls(folder, header, layout[2].strip(), sections, (folder / "runs",))

    @property
    def id(self) -> str:
        return self.folder.name

    @property
    def has_toy(self) -> bool:
        return self.header.toy is not None

    @cached_property
    def variants(self) -> tuple[Variant, ...]:
        return tuple(Variant.of(stated, self.header) for stated in self.header.variants)

    @cached_property
    def failure(self) -> Failure:
        """Of the case as a whole. A variant may fail otherwise."""
        return Failure(self.header.symptom, self.header.stage, bool(self.header.signatures))

    def shows_on(self, origin: Origin) -> bool:
        return origin.has_c7x or self.header.component == "onnxruntime"

    @cached_property
    def observations(self) -> list[Observation]:
        """All that is stored, stale or not. A team's own come first."""
        return [seen for folder in reversed(self.run_folders) for seen in read_observations(folder)]

    @cached_property
    def bytecode(self) -> bytes:
        """model.py, in a form that can be kept with the case."""
        path = self.folder / "model.py"
        return marshal.dumps(compile(path.read_bytes(), path, "exec", dont_inherit=True))

    @cached_property
    def code(self) -> ModuleType:
        """model.py, run without an import so that nothing is written beside it."""
        path = self.folder / "model.py"
        module = ModuleType(f"case_{self.id}")
        module.__file__ = str(path)
        try:
            exec(marshal.loads(self.bytecode), module.__dict__)
        except (Exception, SystemExit) as error:
            raise UserError(f"{path}: {type(error).__name__}: {error}") from None
        needed = ("trigger", "toy", "TWIN") if self.has_toy else ("trigger",)
        if missing := [name for name in needed if not hasattr(module, name)]:
            raise UserError(f"{path}: it must define {', '.join(missing)}")
        if self.has_toy and not isinstance(module.TWIN, dict):
            raise UserError(f"{path}: TWIN must be a dict of toy()'s parameters")
        return module

    def suspects(self, nodes: Iterable[Node], config: Config) -> list[Node]:
        """The nodes that the trigger fires on."""
        operators = self.header.operators
        return self.fires_on([node for node in nodes if not operators or node.op_type in operators], config)

    def fires_on(self, candidates: Sequence[Node], config: Config) -> list[Node]:
        """`suspects`, for nodes that are known to have one of its operators."""
        from tidl_regress.graphs.answers import unchanging  # onnx is slow to import

        if not candidates:
            return []  # and model.py is not run
        trigger = self.code.trigger
        try:
            with unchanging():
                return [node for node in candidates if trigger(node, config)]
        except Exception as error:
            raise UserError(
                f"{self.folder / 'model.py'}: trigger: {type(error).__name__}: {error}"
            ) from error

    def symptom_at(self, suspects: Iterable[Node], config: Config) -> Symptom | None:
        """What model.py's `symptom` says of the first suspect that does not fail as the toy does."""
        if not (symptom := getattr(self.code, "symptom", None)):
            return None
        try:
            return next((Symptom(said) for node in suspects if (said := symptom(node, config))), None)
        except Exception as error:
            raise UserError(
                f"{self.folder / 'model.py'}: symptom: {type(error).__name__}: {error}"
            ) from error


def _sections(body: str) -> dict[str, str]:
    before, *parts = re.split(rf"^## +({'|'.join(SECTIONS)}) *$", body, flags=re.M)
    sections = dict(zip(parts[::2], map(str.strip, parts[1::2]), strict=True))
    if before.strip() or tuple(parts[::2]) != SECTIONS or not all(sections.values()):
        raise UserError(f"after the title come these sections, each with text: ## {', ## '.join(SECTIONS)}")
    return sections
