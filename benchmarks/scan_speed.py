"""Times `scan` and `fix` on real networks, beside `onnx.load` with shape inference.

FOLDER is for the models of benchmarks.real_models.
The API's figures leave out the imports. Its first call reads the cached cases; a later one is given them.
"""

import shlex
from collections.abc import Iterator
from pathlib import Path

from benchmarks import timing
from benchmarks.figures import Figure, main, ratio
from benchmarks.made_inputs import SDK, SOC, TARGET
from benchmarks.real_models import real_model, shapes_for

MODELS = ("squeezenet", "ppocr_det", "segformer", "resnet50", "vit")
IMPORTS = "import onnx; from tidl_regress.catalog import load_catalog; from tidl_regress.scan import scan"


def figures(folder: Path) -> Iterator[Figure]:
    for name in MODELS:
        path, shapes = real_model(name, folder), shapes_for(name)
        load = f"onnx.shape_inference.infer_shapes(onnx.load({str(path)!r}))"
        scan = f"scan({str(path)!r}, {SDK!r}, {SOC!r}, shapes={shapes}, catalog=catalog)"
        typed = shlex.join([str(path), *(f"--shape={key}={sizes}" for key, sizes in shapes.items())])
        peer, peer_program = timing.call(IMPORTS, load), timing.python("-c", f"import onnx; {load}")
        yield Figure(f"{name}, {path.stat().st_size / 10**6:.0f} MB", "")
        yield Figure(f"  {'the peer':32}{peer}", "")
        yield Figure(f"  {'the peer, as a program':32}{peer_program}", "")
        first = timing.call(f"{IMPORTS}; catalog = None", scan)
        rows = {
            "scan(), first call": (first, peer),
            "scan(), later": (timing.call(f"{IMPORTS}; catalog = load_catalog(); {scan}", scan), peer),
            "scan": (timing.command(f"scan {typed} {TARGET}"), peer_program),
            "fix": (timing.command(f"fix {typed} -o fixed.onnx {TARGET}"), peer_program),
        }
        for what, (own, other) in rows.items():
            at_most = 0.5 if name == "vit" and other is peer else None
            yield ratio(f"  {what:32}{own}", own.seconds / other.seconds, "the peer", at_most=at_most)
        if name == "vit":
            yield ratio(
                "  memory of the first call", first.megabytes / peer.megabytes, "the peer", at_most=0.5
            )


if __name__ == "__main__":
    main(figures, folder_with=[])
