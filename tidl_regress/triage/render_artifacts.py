"""A folder of artifacts as lines for a terminal, and as JSON."""

from collections.abc import Iterator
from dataclasses import asdict
from typing import Any

from tidl_regress.outcome import Basis
from tidl_regress.text import counted
from tidl_regress.triage.artifacts import Artifacts, NetworkFile
from tidl_regress.triage.board_fit import BoardFit
from tidl_regress.triage.render import refusal_lines


def as_json(name: str, artifacts: Artifacts, fit: BoardFit | None) -> dict[str, Any]:
    networks = [{**asdict(each), "releases": each.releases, "socs": each.socs} for each in artifacts.networks]
    board = fit and {**asdict(fit), "basis": Basis.PREDICTED}
    content = {**asdict(artifacts), "networks": networks, "complete": not artifacts.problems}
    return {"folder": name, **content, "board": board}


def as_lines(name: str, artifacts: Artifacts, fit: BoardFit | None) -> Iterator[str]:
    yield f"{name}: the artifacts are {'not complete' if artifacts.problems else 'complete'}"
    yield from (f"  {problem}" for problem in artifacts.problems)
    facts = {
        "Release": [*dict.fromkeys(map(_release, artifacts.networks))],
        "SoC": [*dict.fromkeys(" or ".join(each.socs) or "cannot be read" for each in artifacts.networks)],
        "Weights": sorted({f"{each.bits} bits" for each in artifacts.networks if each.bits}),
        "Cut": [*_cut(artifacts)],
        "On Arm": [*refusal_lines(artifacts.refused)],
    }
    yield ""
    for label, lines in facts.items():
        yield from (f"  {'' if number else label + ':':10}{line}" for number, line in enumerate(lines))
    if fit:
        yield from ("", f"Will a board with {fit.release}/{fit.soc} take them? Predicted: {fit.answer}")
        yield from (f"  {reason}" for reason in fit.reasons)
    else:
        yield from ("", "Add --sdk and --soc to ask whether a board will take them.")


def _release(network: NetworkFile) -> str:
    writers = f"which {', '.join(network.releases)} {'write' if network.releases[1:] else 'writes'}"
    return (
        f"network version {network.version}, {writers if network.releases else 'of no release in the table'}"
    )


def _cut(artifacts: Artifacts) -> Iterator[str]:
    if artifacts.subgraphs is None:
        yield counted(len(artifacts.networks), "network")
        return
    sizes = artifacts.subgraphs
    nodes = f"{sum(sizes)} of {artifacts.total} nodes" if artifacts.total else counted(sum(sizes), "node")
    each = f" ({', '.join(map(str, sizes))})" if len(sizes) > 1 else ""
    yield f"{nodes} offloaded, in {counted(len(sizes), 'subgraph')}{each}"
