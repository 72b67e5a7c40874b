"""How to run a case's toy."""

from tidl_regress.catalog import PACKAGED_CASES
from tidl_regress.catalog.header import EVERY_SOC
from tidl_regress.catalog.toy import Toy
from tidl_regress.options import PINNED
from tidl_regress.outcome import Flow, Stage


def needs(toy: Toy) -> str:
    header = toy.case.header
    flows = toy.variant.flows
    if not {Flow.ONNXRT, Flow.TIDLRT}.intersection(flows):
        return f"The suite skips this toy: it belongs to the {' or '.join(flows)} flow, which it cannot run."
    needs = ["Run it in a checkout. It needs that release of TI's tools."]
    if Flow.ONNXRT not in flows:
        needs.append("Add `--flow tidlrt`: only the config-file flow meets the issue.")
    if header.component == "onnxruntime":
        needs.append("`--backend arm` runs it on stock ONNX Runtime instead.")
    if toy.variant.failure.stage is Stage.BOARD:
        needs.append("Only a board shows the issue.")
    if not toy.case.folder.is_relative_to(PACKAGED_CASES.resolve()):
        needs.append("This case is private: add `--cases` with its folder.")
    return " ".join(needs)


def settings(toy: Toy) -> list[str]:
    """What it is compiled with, beyond the pinned options."""
    variant, options = toy.variant, toy.variant.options
    chosen = {name: value for name, value in options.tidl.items() if value != PINNED.get(name)}
    return [
        f"{options.bits} bits",
        *(soc.upper() for soc in variant.socs if variant.socs != EVERY_SOC),
        *(variant.flows if list(variant.flows) != toy.case.header.flows else ()),
        *(["ONNX Runtime's optimiser on"] if options.optimiser else []),
        *(f"`{name}={value}`" for name, value in chosen.items() if name != "tensor_bits"),
    ]
