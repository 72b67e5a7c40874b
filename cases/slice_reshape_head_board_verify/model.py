from tidl_regress.graphs import comes_from, gives_model_output, ints, parse, weights

TWIN = {"head": False}


def toy(head=True, part=24):
    parts = range(4) if head else ()
    pairs = [f"s{i} = Slice(dense, at{i}, at{i + 1}, axis) y{i} = Reshape(s{i}, grid)" for i in parts]
    operands = {f"at{i}": ints(i * part) for i in range(5)} | {"axis": ints(1), "grid": ints(1, -1, 3, 4)}
    return parse(
        f"""toy (float[1,32] x) => ({", ".join(f"y{i}" for i in parts) or "dense"}) {{
            dense = Gemm<transB=1>(x, w)
            {" ".join(pairs)}
        }}""",
        w=weights(4 * part, 32),
        **(operands if head else {}),
    )


def trigger(node, config):
    return comes_from(node, "Slice", "Gemm") and gives_model_output(node)
