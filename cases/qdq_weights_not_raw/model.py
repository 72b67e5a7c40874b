from tidl_regress.graphs import producer
from tidl_regress.toys.quantised import qdq_product

TWIN = {"is_raw": True}
PARAMETERS = {"is_raw": [False, True]}


def toy(is_raw=False):
    return qdq_product(is_raw=is_raw)


def trigger(node, config):
    sources = filter(None, (producer(node, index, "DequantizeLinear") for index in (1, 2)))
    stored = (getattr(source.inputs[0].const_value, "raw", None) for source in sources)
    return any(getattr(tensor, "int32_data", None) for tensor in stored)
