"""How much offload a CI gate asks for."""

from collections.abc import Iterator
from dataclasses import dataclass

from tidl_regress.errors import UserError
from tidl_regress.outcome import Placement
from tidl_regress.text import counted


@dataclass(frozen=True)
class Gate:
    max_arm_nodes: int | None = None
    """With none, any count passes as long as something is offloaded."""
    max_subgraphs: int | None = None

    def __post_init__(self) -> None:
        for name, most in vars(self).items():
            if most is not None and (type(most) is not int or most < 0):
                raise UserError(f"{name} takes a whole number from 0 on, not {most!r}.")

    def shortfalls(self, placement: Placement) -> Iterator[str]:
        on_arm, subgraphs = len(placement.arm), len(placement.subgraphs)
        if self.max_arm_nodes is None:
            if on_arm and not subgraphs:
                yield "nothing is offloaded"
        elif on_arm > self.max_arm_nodes:
            yield f"{counted(on_arm, 'node')} on Arm, and --max-arm-nodes is {self.max_arm_nodes}"
        if self.max_subgraphs is not None and subgraphs > self.max_subgraphs:
            yield f"{counted(subgraphs, 'subgraph')}, and --max-subgraphs is {self.max_subgraphs}"
