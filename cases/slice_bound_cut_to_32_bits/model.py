import numpy as np

from tidl_regress.graphs import ints, opset_of, parse
from tidl_regress.graphs.extents import single_cut
from tidl_regress.rewrites.movement import plain_bounds

LARGEST = 2**63 - 1
TWIN = {"end": 8}
PARAMETERS = {"end": [8, 2**31 - 1, 2**32 + 3, 10**10, LARGEST - 1, LARGEST], "opset": [9, 11]}


def toy(end=LARGEST, opset=9):
    if opset < 10:
        cut, bounds = f"Slice<starts=[1], ends=[{end}], axes=[2]>(x)", {}
    else:
        cut, bounds = "Slice(x, start, end, axis)", {"start": ints(1), "end": ints(end), "axis": ints(2)}
    return parse(f"toy (float[1,4,8,8] x) => (y) {{ [slice] y = {cut} }}", opset=opset, **bounds)


def trigger(node, config):
    if not (cut := single_cut(node)):
        return False
    start, end = ints(cut.start, cut.end).astype(np.int32).tolist()
    if cut.end == LARGEST and opset_of(node) >= 10:
        end = cut.end
    return range(cut.size)[start:end] != range(cut.size)[cut.start : cut.end]


rewrite = plain_bounds
