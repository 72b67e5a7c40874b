"""Runs every rewrite's result on TIDL at 8 and 16 bits, and says for each where it was right.

The models are the cases' toys, and the refused nodes of the tests. Each is rewritten for the release that
needs it. Then `fix` prepares it for the tools at hand, as a user's model would be.
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from benchmarks.figures import Figure, count, main
from benchmarks.fix_on_tidl import options, registered
from tests.scan.refused import REFUSED
from tidl_regress.catalog import Catalog, load_catalog
from tidl_regress.catalog.toy import Toy, home_target
from tidl_regress.graphs import parse, weights
from tidl_regress.graphs.cpu import run_on_cpu, seeded_inputs
from tidl_regress.graphs.load import load_model
from tidl_regress.graphs.nodes import label
from tidl_regress.harness.runner import Runner
from tidl_regress.harness.settings import Settings
from tidl_regress.harness.subject import Subject
from tidl_regress.job import Job
from tidl_regress.options import Config, Options
from tidl_regress.outcome import Flow, Kind
from tidl_regress.rewrites.forms import FORMS
from tidl_regress.scan import fix
from tidl_regress.scan.draft import apply
from tidl_regress.scan.network import IN_MEMORY, Network, rewritten
from tidl_regress.scan.remedies import rewrite_of
from tidl_regress.targets import Target
from tidl_regress.toys.convolution import deform_conv

WIDTHS = (8, 16)
FIXED = Path("fixed.onnx")
IN_PLACE_OF_TOYS = {
    "deform_conv_weights_misordered": deform_conv(4, whole_offsets=False),
    "mul_then_matmul_unchecked": parse(
        "net (float[16,1,16] x, float[1,16] gate) => (y) { a = Mul(x, gate) y = MatMul(a, w) }",
        w=weights(16, 1).ravel(),
    ),
    "pool_1x1_identity": parse(
        "net (float[1,4,8,8] x) => (y) { a = Conv(x, w) b = MaxPool<kernel_shape=[1,1]>(a) y = Conv(b, w) }",
        w=weights(4, 4, 1, 1),
    ),
}
"""Where the rewritten toy would leave TIDL nothing to run, or its data meets another defect."""


@dataclass(frozen=True)
class Sample:
    name: str
    rewritten: Job
    rewrites: tuple[str, ...]
    """By their summaries."""


def figures(**tools: object) -> Iterator[Figure]:
    target, catalog = registered(**tools), load_catalog()
    right_at: dict[str, set[int]] = defaultdict(set)
    with Runner(Settings([target.release.id], [target.soc.name], "tidl").resolve()[0]) as runner:
        for sample in samples(catalog):
            for bits in WIDTHS:
                used, failure = trial(sample, bits, runner, target, catalog)
                if failure:
                    yield Figure(f"{sample.name} at {bits} bits", failure)
                for summary in () if failure else used:
                    right_at[summary].add(bits)
    own = {rewrite_of(case): case.id for case in catalog.cases.values() if case.header.trigger}
    known = {*filter(None, own), *sum(FORMS.values(), ())}
    names = {each: own[each] if each.change.__name__ == "rewrite" else each.change.__name__ for each in known}
    for rewrite in sorted(known, key=names.__getitem__):
        widths = " and ".join(map(str, sorted(right_at[rewrite.summary])))
        yield Figure(names[rewrite], f"right at {widths} bits" if widths else "not confirmed")
    confirmed = sum(right_at[rewrite.summary] == {*WIDTHS} for rewrite in known)
    yield count(f"rewrites that were right at both widths on {target}", confirmed, len(known))


def samples(catalog: Catalog) -> Iterator[Sample]:
    for case in catalog.cases.values():
        if case.has_toy and (rewrite := rewrite_of(case)):
            toy = Toy(case, variant := case.variants[0], variant.flows[0])
            config, other = Config(home_target(case, variant), toy.job.options), IN_PLACE_OF_TOYS.get(case.id)
            network = Network.read(other, {}) if other else Network(IN_MEMORY, toy.model)
            suspects = case.suspects(network.nodes(case.header.operators), config)
            if apply(case, map(label, suspects), network, config) or not suspects:
                raise SystemExit(f"The rewrite of {case.id} does not apply to its model.")
            # A toy's deny list keeps a defect of ONNX Runtime in reach, and the rewrite out of TIDL's.
            given = {name: value for name, value in config.options.tidl.items() if name != "deny_list"}
            inputs = seeded_inputs(other) if other else toy.job.inputs
            job = Job(rewritten(network).model, inputs, replace(config.options, tidl=given, flow=Flow.ONNXRT))
            yield Sample(case.id, job, (rewrite.summary,))
    for name, (sdk, build) in REFUSED.items():
        changes = fix(build(), FIXED, sdk, "am62a", run=False, catalog=Catalog()).changes
        job = Job(model := load_model(FIXED), seeded_inputs(model), Options())
        yield Sample(name, job, tuple(change.summary for change in changes))


def trial(
    sample: Sample, bits: int, runner: Runner, target: Target, catalog: Catalog
) -> tuple[list[str], str | None]:
    """The rewrites that ran, and what went wrong. A run on Arm confirms nothing."""
    job, names = sample.rewritten, (target.release.id, target.soc.name)
    given = job.options.updated({"tensor_bits": bits})
    result = fix(job.model, FIXED, *names, options=given, run=False, catalog=catalog)
    advised, model = (result.advised or result.after).config.options, load_model(FIXED)
    subject = Subject(Job(model, job.inputs, advised), run_on_cpu(job.model, job.inputs))
    outcome = subject.assess(runner.run(subject.job, target).run, target)
    used = [*sample.rewrites, *(change.summary for change in result.changes)]
    if outcome.kind is not Kind.OK:
        return used, str(outcome)
    return used, f"on Arm: {', '.join(on_arm)}" if (on_arm := outcome.placement.arm) else None


if __name__ == "__main__":
    main(figures, options=options)
