"""A convolution that only copies a tensor: users' way to make an output the end of its branch."""

import numpy as np
from numpy.typing import NDArray


def copy_of(tensor: str, channels: int) -> str:
    """The node, as ONNX text. It writes `<tensor>_copy` and reads an initializer named `identity`."""
    return f"{tensor}_copy = Conv<group={channels}, kernel_shape=[3,3], pads=[1,1,1,1]>({tensor}, identity)"


def identity_kernel(channels: int) -> NDArray[np.float32]:
    kernel = np.zeros((channels, 1, 3, 3), np.float32)
    kernel[..., 1, 1] = 1
    return kernel
