"""`fix` from end to end: the steps, a check of the whole model, and the file."""

import math
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from tidl_regress.destinations import Destinations
from tidl_regress.files import real_path, write_whole
from tidl_regress.graphs.load import errors_about, with_weights
from tidl_regress.graphs.nodes import label
from tidl_regress.options import OptionValue
from tidl_regress.rewrites import Rewrite
from tidl_regress.scan.arm import on_arm
from tidl_regress.scan.confirmation import RunRequest, confirm
from tidl_regress.scan.draft import FOLDING, Draft
from tidl_regress.scan.equivalence import Original
from tidl_regress.scan.network import IN_MEMORY, Network
from tidl_regress.scan.offloading import macs
from tidl_regress.scan.remedies import advised_options, all_options, longer_calibration, rewrite_of
from tidl_regress.scan.result import AppliedRewrite, Fix, Scan
from tidl_regress.scan.scanner import Scanner
from tidl_regress.scan.version import Version


def repair(
    network: Network, output: Path, scanner: Scanner, *, inexact: bool = False, run: RunRequest | None = None
) -> Fix:
    """An exact rewrite that does not reproduce the original's results is left out."""
    roots = {case.folder.parent for case in scanner.cases}
    models, files = [network.path] if network.path != IN_MEMORY else [], [run.inputs] if run else []
    Destinations(models=models, files=files, options=scanner.config.options.tidl, cases=roots).file(
        "-o", output
    )
    with errors_about(network.path):
        original = Original(network.model)
    before, count = scanner.scan(network), network.unstated_shapes
    stored = (AppliedRewrite(f"Store the shapes of {count} of its tensors."),) if count else ()
    draft = Draft(scanner, [Version(network, before, stored)])
    error = _improve(draft, original, exact=True)
    if inexact:
        error = max(error, _improve(draft, original, exact=False))
    with errors_about(network.path):
        whole = with_weights(draft.latest.network.model)
    write_whole(output, whole.SerializeToString())
    written = replace(Network.read(real_path(output), {}), path=output)
    after = scanner.scan(written)
    left = {
        finding.case.id: draft.left.get(finding.case.id) or _why_left(rewrite, inexact)
        for finding in after.findings
        if (rewrite := rewrite_of(finding.case))
    }
    refused = (on_arm(node.op_type) for node in written.nodes(()) if label(node) in after.prediction.refused)
    left |= {step: draft.left[step] for step in refused if step in draft.left}
    counts = macs(network.nodes(())), macs(written.nodes(()))
    if written.computes_constants and FOLDING in draft.left:
        left[FOLDING] = draft.left[FOLDING]
    result = Fix(output, before, after, draft.latest.changes, left | draft.barred, error, counts)
    return _with_options_tried(result, written, scanner, run)


def _with_options_tried(fix: Fix, written: Network, scanner: Scanner, request: RunRequest | None) -> Fix:
    def scanned_with(added: Mapping[str, OptionValue]) -> Scan:
        return scanner.with_options(scanner.config.options.updated(added)).scan(written)

    advice, every_option = advised_options(fix.after), all_options(fix.after)
    fix = replace(fix, advised=scanned_with(advice) if advice else None)
    if not (request and (run := confirm(fix.advised or fix.after, request))):
        return fix
    if run.is_loss:
        every_option |= longer_calibration(scanner.config)
    has_shown = run.outcome and not run.is_right and every_option != advice
    return replace(fix, run=run, rerun=confirm(scanned_with(every_option), request) if has_shown else None)


def _improve(draft: Draft, original: Original, *, exact: bool) -> float:
    """Returns the error. The steps were checked piece by piece; this looks for what that cannot see."""

    def objection(version: Version) -> tuple[float, str | None]:
        found = original.agreement(version.network.model)
        return found.error, found.mismatch if exact or found.error == math.inf else None

    sound = len(draft.versions)
    while True:
        draft.improve(exact=exact)
        if len(draft.versions) == sound:
            return draft.latest.error
        error, mismatch = objection(draft.latest)
        if not mismatch:
            return max(error, draft.latest.error)
        first = next(at for at in range(sound, len(draft.versions)) if objection(draft.versions[at])[1])
        draft.take_back(first, f"the whole model would differ from the original on the CPU ({mismatch})")


def _why_left(rewrite: Rewrite, inexact: bool) -> str:
    return (
        "its trigger still fires"
        if rewrite.exact or inexact
        else "it changes the numbers, so it needs --inexact"
    )
