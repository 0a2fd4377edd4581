"""ONNX Runtime, which runs the networks and also the front end's matrix products."""

from functools import cache, lru_cache
from pathlib import Path

import numpy as np
import onnxruntime

from spyhop.blocks import Floats

# One MatMul of the inputs "left" and "right". It is a file because importing onnx to build it takes 0.1 s.
PRODUCT = Path(__file__).with_name("product.onnx")


def _open(content: bytes) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.log_severity_level = 4
    return onnxruntime.InferenceSession(content, options, providers=["CPUExecutionProvider"])


session = lru_cache(maxsize=16)(_open)


@cache
def _multiplier() -> onnxruntime.InferenceSession:
    return _open(PRODUCT.read_bytes())


def product(left: Floats, right: Floats) -> Floats:
    """`left @ right`, of two matrices.

    For many short rows this is quicker than BLAS, which first repacks them. And unlike BLAS it rounds a row alike
    however many come with it, from two rows and columns up. So scores do not depend on how a stream was cut.
    """
    return _multiplier().run(["product"], {"left": np.ascontiguousarray(left, np.float32), "right": right})[0]
