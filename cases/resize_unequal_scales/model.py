from tidl_regress.graphs import floats, parse
from tidl_regress.offload import refused_by
from tidl_regress.rewrites.pooling import resize_then_thin

TWIN = {"height_scale": 2}
PARAMETERS = {"height_scale": [1, 2, 4]}


def toy(height_scale=1):
    return parse(
        """toy (float[1,4,8,8] x) => (y) {
            [up] y = Resize<
                mode="nearest", coordinate_transformation_mode="asymmetric", nearest_mode="floor"
            >(x, roi, scales)
        }""",
        roi=floats(),
        scales=floats(1, 1, height_scale, 2),
    )


trigger = refused_by("resize_unequal_scales")
rewrite = resize_then_thin
