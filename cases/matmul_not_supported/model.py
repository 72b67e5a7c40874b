from tidl_regress.graphs import parse, weights
from tidl_regress.offload import refused_by
from tidl_regress.rewrites.arithmetic import matmul_as_gemm

TWIN = {"op": "Gemm"}


def toy(op="MatMul"):
    w = weights(8, 16)
    layer = "MatMul(flat, w)" if op == "MatMul" else "Gemm<transB=1>(flat, w)"
    return parse(
        f"""toy (float[1,16,1,1] x) => (y) {{
            flat = Flatten(x)
            [dense] y = {layer}
        }}""",
        w=w.T if op == "MatMul" else w,
    )


trigger = refused_by("operator_type", as_in="9.0")
rewrite = matmul_as_gemm
