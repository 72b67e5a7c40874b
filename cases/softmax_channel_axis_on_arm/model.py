from tidl_regress.graphs import input_shape, parse
from tidl_regress.graphs.tensors import is_map
from tidl_regress.offload import refused_by
from tidl_regress.rewrites.arithmetic import softmax_on_last_axis

TWIN = {"axis": 3}
PARAMETERS = {"axis": range(1, 4)}


def toy(axis=1):
    return parse(f"toy (float[1,8,4,8] x) => (y) {{ [softmax] y = Softmax<axis={axis}>(x) }}", opset=13)


trigger = refused_by("softmax_axis", where=lambda node: is_map(input_shape(node)))
rewrite = softmax_on_last_axis
