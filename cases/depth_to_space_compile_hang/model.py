from tidl_regress.graphs import comes_from, parse, weights

TWIN = {"shuffled": False}


def toy(shuffled=True):
    shuffle = "[shuffle] y = DepthToSpace<blocksize=2>(features)" if shuffled else ""
    return parse(
        f"""toy (float[1,4,8,8] x) => ({"y" if shuffled else "features"}) {{
            features = Conv<kernel_shape=[1,1]>(x, w)
            {shuffle}
        }}""",
        w=weights(16, 4, 1, 1),
    )


def trigger(node, config):
    return config.soc.name == "am68pa" and comes_from(node, "Conv")
