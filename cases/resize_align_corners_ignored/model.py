import numpy as np

from tidl_regress.graphs import attribute, floats, input_shape, output_shape, parse

TWIN = {"coordinates": "half_pixel"}
PARAMETERS = {
    "coordinates": ["align_corners", "half_pixel"],
    "mode": ["linear", "nearest"],
    "rounding": ["round_prefer_floor", "round_prefer_ceil", "floor"],
    "scale": [1, 2, 4],
    "size": [1, 2, 3, 8],
}
ROUNDINGS = {
    "ceil": np.ceil,
    "floor": np.floor,
    "round_prefer_ceil": lambda at: np.floor(at + 0.5),
    "round_prefer_floor": lambda at: np.ceil(at - 0.5),
}


def toy(coordinates="align_corners", mode="linear", rounding="round_prefer_floor", scale=2, size=8):
    return parse(
        f"""toy (float[1,4,{size},{size}] x) => (y) {{
            [resize] y = Resize<
                mode="{mode}", coordinate_transformation_mode="{coordinates}", nearest_mode="{rounding}"
            >(x, roi, scales)
        }}""",
        roi=floats(),
        scales=floats(1, 1, scale, scale),
    )


def trigger(node, config):
    if attribute(node, "coordinate_transformation_mode") != "align_corners":
        return False
    sides = zip(input_shape(node)[-2:], output_shape(node)[-2:], strict=False)
    return any(1 < before < after and differs(node, before, after) for before, after in sides)


def differs(node, before, after):
    rounded = ROUNDINGS.get(attribute(node, "nearest_mode", "round_prefer_floor"))
    if attribute(node, "mode", "nearest") != "nearest" or not rounded:
        return True
    places = np.arange(after)
    return bool(np.any(rounded(places * (before - 1) / (after - 1)) != places * before // after))
