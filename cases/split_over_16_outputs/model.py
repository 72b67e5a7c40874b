from tidl_regress.graphs import parse
from tidl_regress.offload.layer import MAX_OUTPUTS
from tidl_regress.rewrites.movement import split_as_slices

TWIN = {"count": 16}
PARAMETERS = {"count": [2, 15, 16, 17, 18]}


def toy(count=17):
    parts = [f"part{number}" for number in range(count)]
    return parse(
        f"""toy (float[1,{count},4,8] x) => (y) {{
            [split] {", ".join(parts)} = Split<axis=1>(x)
            y = Concat<axis=1>({", ".join(reversed(parts))})
        }}"""
    )


def trigger(node, config):
    return len(node.outputs) > MAX_OUTPUTS


rewrite = split_as_slices
