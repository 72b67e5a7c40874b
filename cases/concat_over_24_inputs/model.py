from tidl_regress.graphs import parse
from tidl_regress.offload.layer import MAX_INPUTS
from tidl_regress.rewrites.movement import concat_in_groups

TWIN = {"count": 24}
PARAMETERS = {"count": [2, 23, 24, 25, 26, 32]}


def toy(count=25):
    parts = [f"part{number}" for number in range(count)]
    made = " ".join(f"{part} = LeakyRelu<alpha={number / 32}>(x)" for number, part in enumerate(parts))
    return parse(
        f"toy (float[1,1,4,8] x) => (y) {{ {made} [concat] y = Concat<axis=1>({', '.join(parts)}) }}"
    )


def trigger(node, config):
    return len(node.inputs) > MAX_INPUTS


rewrite = concat_in_groups
