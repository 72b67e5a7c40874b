"""What this harness saw a real runtime do: runs/<release>-<soc>-<backend>.json."""

from collections.abc import Iterable
from datetime import date
from pathlib import Path
from typing import Literal

from tidl_regress.files import cache_home
from tidl_regress.outcome import Flow, Origin, Outcome, Stage
from tidl_regress.stored import FORMAT, Document, Record


class Observation(Record):
    sdk: str
    soc: str
    backend: Literal[Origin.TIDL, Origin.SOURCE_BUILD, Origin.ARM]
    """Never the embedded one: a prediction is not evidence."""
    variant: str
    flow: Flow
    twin: bool
    last_stage: Stage
    """How far the run would go: to host emulation, or to a board."""
    digest: str
    """Of model, inputs and options. When the toy's differs, this is stale."""
    fingerprint: str
    runtime: str
    day: date
    outcome: Outcome

    @property
    def file_name(self) -> str:
        return f"{self.sdk}-{self.soc}-{self.backend}.json"

    @property
    def slot(self) -> tuple[str, Flow, bool, Stage]:
        """A file holds one observation for each."""
        return self.variant, self.flow, self.twin, self.last_stage


class ObservationFile(Document):
    observations: list[Observation]


def read_observations(folder: Path) -> list[Observation]:
    return [
        seen for path in sorted(folder.glob("*.json")) for seen in ObservationFile.read(path).observations
    ]


def store_observations(path: Path, observations: Iterable[Observation]) -> None:
    """Put them in their slots of one file, and keep the file's other slots."""
    from filelock import FileLock  # slow to import, and readers do not need it

    cache_home().mkdir(parents=True, exist_ok=True)
    with FileLock(cache_home() / "record.lock"):
        kept = ObservationFile.read(path).observations if path.exists() else []
        by_slot = {seen.slot: seen for seen in (*kept, *observations)}
        ObservationFile(format=FORMAT, observations=[by_slot[slot] for slot in sorted(by_slot)]).write(path)
