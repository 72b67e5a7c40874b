"""Whether a board will take a folder of artifacts. It is a prediction from the release table."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from tidl_regress.targets import RELEASES, Target
from tidl_regress.targets.table import TABLE, numbers
from tidl_regress.triage.artifacts import Artifacts, NetworkFile

Answer = Literal["no", "cannot tell", "yes"]
_WORST_FIRST: tuple[Answer, ...] = ("no", "cannot tell", "yes")


@dataclass(frozen=True)
class BoardFit:
    release: str
    """The tools that the board's firmware goes with."""
    soc: str
    answer: Answer
    reasons: list[str]


def board_fit(artifacts: Artifacts, board: Target) -> BoardFit:
    said = dict.fromkeys(_findings(artifacts, board))
    answer = min((answer for answer, _ in said), key=_WORST_FIRST.index)
    # Beside a refusal, what is in order would only distract.
    reasons = [reason for each, reason in said if each == answer or answer != "no"]
    return BoardFit(board.release.id, board.soc.name, answer, reasons)


def _findings(artifacts: Artifacts, board: Target) -> Iterator[tuple[Answer, str]]:
    if artifacts.problems:
        yield "no", "The artifacts are not complete."
    elif not artifacts.networks:
        yield "yes", "Nothing is offloaded, so the whole model runs on Arm."
    for network in artifacts.networks:
        yield _version(network, board)
        yield _soc(network, board)
        if network.bits == 32:
            yield "no", "A network is in float, which runs only in host emulation."
        elif network.has_memory_plan is False:
            yield "no", "A network has no memory plan, so it runs only in host emulation."
    wanted = board.release.row.get("descriptor_bytes", {}).get(board.soc.name)
    if wanted and (other := next((n for n in artifacts.descriptor_bytes.values() if n != wanted), None)):
        # A descriptor of several subgraphs is longer, and so is its network's header.
        is_plain = all(network.device is not None for network in artifacts.networks)
        yield (
            "no" if is_plain else "cannot tell",
            f"The I/O descriptor has {other} bytes, and the board takes {wanted}.",
        )


def _version(network: NetworkFile, board: Target) -> tuple[Answer, str]:
    release, writers = board.release, network.releases
    if (wanted := release.row.get("net_version")) == network.version:
        return "yes", f"The firmware of {release} takes network version {wanted}."
    way_out = f"Compile with {release}."
    sdks = set(release.row.get("sdk", ()))
    if updates := [
        name for name in writers if name in RELEASES and sdks & {*RELEASES[name].row.get("sdk", ())}
    ]:
        way_out += f" Or update the board's firmware for {updates[0]}."
    if wanted:
        return (
            "no",
            f"The firmware of {release} takes network version {wanted}, not {network.version}. {way_out}",
        )
    if writers and all(numbers(name)[0] != release.line[0] for name in writers):
        return (
            "no",
            f"Network version {network.version} is of another major release than {release}. {way_out}",
        )
    of_line = [version for version, line in TABLE["net_versions"].items() if numbers(line) == release.line]
    hint = f" Some tools of its line write {of_line[0]}." if of_line else ""
    return "cannot tell", f"The network version that {release} takes is not known.{hint}"


def _soc(network: NetworkFile, board: Target) -> tuple[Answer, str]:
    if not network.socs:
        return "cannot tell", "The SoC that it was compiled for cannot be read."
    if board.soc.name not in network.socs:
        return "no", f"It was compiled for {' or '.join(network.socs)}, not {board.soc}."
    if others := [name for name in network.socs if name != board.soc.name]:
        return (
            "yes",
            f"Its SoC stamp fits. That of {others[0]} is the same, so make sure which tools made them.",
        )
    return "yes", f"It was compiled for {board.soc}."
