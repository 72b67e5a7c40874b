"""The part of a case's page that shows its toy and how to run it."""

from pygments import formatters, highlight, lexers  # type: ignore[import-untyped]

from tidl_regress.catalog import PACKAGED_CASES
from tidl_regress.catalog.header import EVERY_SOC
from tidl_regress.catalog.toy import Toy
from tidl_regress.options import PINNED
from tidl_regress.outcome import Flow, Stage
from tidl_regress.site.diagram import diagram
from tidl_regress.site.entries import Entry, file_name
from tidl_regress.site.markup import Html, callout, code_block, joined, row, sentence, table, tag

_LEXER, _FORMATTER = lexers.PythonLexer(), formatters.HtmlFormatter(wrapcode=True)


def reproduction(entry: Entry) -> list[Html]:
    if not (toys := entry.toys):
        return [tag("p", "There is no toy: the sources give no graph to build."), *_code(entry)]
    command = f"pytest --sdk {toys.target.release} --soc {toys.target.soc} {entry.case.id}"
    guess = callout(
        "warning",
        "This toy is a guess",
        tag("p", "The sources do not give the graph. If the toy passes, the issue may still be there."),
    )
    variant = f"The picture shows {toys.shown.variant.name}. " if len(toys.variants) > 1 else ""
    return [
        *([guess] if entry.case.header.toy == "guess" else []),
        diagram(toys.shown.graph, toys.suspects),
        tag("p", f"{variant}The healthy twin is the same with the cause taken away."),
        table(["Variant", "Compiled with", "Download"], map(_variant, toys.variants)),
        tag("div.command", code_block(command)),
        tag("p.aside", sentence(" ".join(_needs(toys.shown)))),
        *_code(entry),
    ]


def _needs(toy: Toy) -> list[str]:
    header = toy.case.header
    flows = toy.variant.flows
    if not {Flow.ONNXRT, Flow.TIDLRT}.intersection(flows):
        return [
            f"The suite skips this toy: it belongs to the {' or '.join(flows)} flow, which it cannot run."
        ]
    needs = ["Run it in a checkout. It needs that release of TI's tools."]
    if Flow.ONNXRT not in flows:
        needs.append("Add `--flow tidlrt`: only the config-file flow meets the issue.")
    if header.component == "onnxruntime":
        needs.append("`--backend arm` runs it on stock ONNX Runtime instead.")
    if toy.variant.failure.stage is Stage.BOARD:
        needs.append("Only a board shows the issue.")
    if not toy.case.folder.is_relative_to(PACKAGED_CASES.resolve()):
        needs.append("This case is private: add `--cases` with its folder.")
    return needs


def _variant(toy: Toy) -> Html:
    variant, options = toy.variant, toy.variant.options
    chosen = {name: value for name, value in options.tidl.items() if value != PINNED.get(name)}
    settings = [
        f"{options.bits} bits",
        *(soc.upper() for soc in variant.socs if variant.socs != EVERY_SOC),
        *(variant.flows if list(variant.flows) != toy.case.header.flows else ()),
        *(["ONNX Runtime's optimiser on"] if options.optimiser else []),
        *(tag("code", f"{name}={value}") for name, value in chosen.items() if name != "tensor_bits"),
    ]
    files = (
        tag("a.download", name, href=file_name(each), download="")
        for name, each in (("toy.onnx", toy), ("twin.onnx", toy.twin))
    )
    return row(variant.name, joined(settings), joined(files, " "))


def _code(entry: Entry) -> list[Html]:
    if not entry.case.header.trigger:
        return []
    source = (entry.case.folder / "model.py").read_text("utf-8-sig", errors="replace")
    what = "the generator and the trigger" if entry.toys else "the trigger that finds it in a model"
    listing = Html(highlight(source, _LEXER, _FORMATTER))
    return [tag("details.example", tag("summary", f"model.py: {what}"), listing, open="")]
