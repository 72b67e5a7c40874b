from tidl_regress.graphs import gives_model_output, ints, output_shape, parse, weights
from tidl_regress.graphs.tensors import is_map
from tidl_regress.rewrites.leaf_copy import copy_of, identity_kernel
from tidl_regress.rewrites.movement import copy_for_outside

TWIN = {"leaf": True}
LAST = {
    "Reshape": "a = Reshape(features, shape)",
    "Transpose": "a = Transpose<perm=[0,1,3,2]>(features)",
    "Split": "a, b = Split<axis=1>(features)",
}


def toy(op="Reshape", leaf=False):
    ends = "ab" if op == "Split" else "a"
    return parse(
        f"""toy (float[1,4,8,8] x) => ({", ".join(f"{end}_copy" if leaf else end for end in ends)}) {{
            features = Conv<kernel_shape=[1,1]>(x, w)
            [last] {LAST[op]}
            {" ".join(copy_of(end, 4) for end in ends) if leaf else ""}
        }}""",
        w=weights(4 * len(ends), 4, 1, 1),
        **({"shape": ints(1, 4, 4, 16)} if op == "Reshape" else {}),
        **({"identity": identity_kernel(4)} if leaf else {}),
    )


def trigger(node, config):
    return is_map(output_shape(node)) and gives_model_output(node)


rewrite = copy_for_outside
